support_dep = declare_dependency(
  link_with: static_library(
    'support', 'support/daemon.c', 'support/witness.c',
    dependencies: daemon_core_dep,
  ),
  include_directories: 'support',
  dependencies: daemon_core_dep,
)
executable('fastclock-demo', 'demo/demo.c', dependencies: [support_dep, client_dep])
executable('soak', 'soak/soak.c', dependencies: [support_dep, client_dep])
executable('readers', 'support/readers.c', dependencies: [support_dep, client_dep])
executable('upset', 'vm/upset.c', dependencies: [support_dep, client_static_dep, daemon_host_dep, math_dep])

if get_option('fuzz')
  subdir('fuzz')
endif
if get_option('bench') or get_option('tests')
  add_languages('cpp', native: false)
endif
if get_option('bench')
  subdir('bench')
endif
if not get_option('tests')
  subdir_done()
endif

cmocka_dep = dependency('cmocka', include_type: 'system')
testing_dep = declare_dependency(
  link_with: static_library(
    'testing', 'support/testing.c',
    include_directories: public_headers,
    dependencies: cmocka_dep,
  ),
  include_directories: [public_headers, 'support'],
  dependencies: cmocka_dep,
)

# Every test prints TAP, from which scripts/totals.sh counts the cases.
test_settings = {
  'env': {
    'BUILD': meson.project_build_root(),
    'CMOCKA_MESSAGE_OUTPUT': 'TAP',
    'FASTCLOCKD': meson.get_external_property('fastclockd', fastclockd.full_path()),
    'FASTCLOCK_LIBRARY': client.get_shared_lib().full_path(),
    'SOURCE': meson.project_source_root(),
  },
  'timeout': 900,
}

subdir('unit')
subdir('sim')
subdir('system')

if meson.is_cross_build()
  subdir_done()
endif

bats = find_program('bats')
bats_files = {
  'system': ['config', 'ctl', 'daemon'],
  'model': ['model'],
  'project': ['compat', 'header', 'install', 'lint', 'package', 'unit'],
  # These load other runtimes or the preload library, which do not mix with a sanitized build.
  'hosts': ['container', 'java', 'preload', 'tools', 'users'],
}
foreach suite, names : bats_files
  foreach name : names
    test(name, bats, args: ['--tap', '--print-output-on-failure', files(suite / name + '.bats')],
         suite: suite, is_parallel: suite == 'model', kwargs: test_settings)
  endforeach
endforeach
