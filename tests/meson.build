if not build_programs and not get_option('tests')
  subdir_done()
endif

support_headers = [project_headers, include_directories('support')]
support_dep = declare_dependency(
  link_with: static_library(
    'support', 'support/daemon.c', 'support/witness.c',
    include_directories: support_headers,
  ),
  include_directories: support_headers,
)
executable('readers', 'support/readers.c', 'support/embed_at_load.c', dependencies: [support_dep, embedded_dep, client_dep])
if build_programs
  executable('fastclock-demo', 'demo/demo.c', dependencies: [support_dep, client_dep, math_dep])
  executable('made_calibration', 'support/made_calibration.c', dependencies: [support_dep, client_static_dep])
  shared_library('fake_time_daemon', 'support/fake_time_daemon.c')
  executable('soak', 'soak/relay.c', 'soak/soak.c', dependencies: [support_dep, client_dep])
  executable('restored', 'vm/restored.c', include_directories: project_headers, dependencies: client_dep)
  executable('restored-unmodified', 'vm/restored.c', c_args: '-DUNMODIFIED', include_directories: project_headers)
  executable('truth', 'vm/truth.c', 'vm/reference.c', 'vm/origin.c', dependencies: [support_dep, client_static_dep, host_dep, math_dep])
  foreach name : ['hog', 'upset']
    executable(name, 'vm' / name + '.c', 'support/embed_at_load.c',
               dependencies: [support_dep, embedded_dep, client_static_dep, host_dep, math_dep])
  endforeach
endif

if get_option('fuzz')
  subdir('fuzz')
endif
if get_option('bench') or (get_option('tests') and build_programs)
  add_languages('cpp', native: false)
endif
if get_option('bench')
  subdir('bench')
endif
if not get_option('tests')
  subdir_done()
endif

if compiler.has_header_symbol('stdlib.h', '__GLIBC__')
  cmocka_dep = dependency('cmocka', include_type: 'system')
else
  cmocka_dep = declare_dependency(
    link_with: static_library('cmocka', 'support/musl/cmocka.c'),
    include_directories: 'support/musl',
  )
endif
testing_dep = declare_dependency(
  link_with: static_library(
    'testing', 'support/testing.c',
    include_directories: project_headers,
    dependencies: cmocka_dep,
  ),
  include_directories: support_headers,
  dependencies: cmocka_dep,
)

# Without the programs, the client is tested against the daemon of another build.
tested_daemon = get_option('test_daemon') == '' ? fastclockd.full_path() : get_option('test_daemon')

# Every test prints TAP, from which scripts/totals.sh counts the cases.
test_settings = {
  'env': {
    'BUILD': meson.project_build_root(),
    'CMOCKA_MESSAGE_OUTPUT': 'TAP',
    'FASTCLOCKD': tested_daemon,
    'FASTCLOCK_LIBRARY': client.full_path(),
    'SOURCE': meson.project_source_root(),
  },
  'timeout': 1800,
}

subdir('system')
if not build_programs
  subdir_done()
endif
subdir('unit')
subdir('sim')

if meson.is_cross_build()
  subdir_done()
endif

bats = find_program('bats')
bats_files = {
  'daemon': ['config', 'daemon', 'host', 'sources'],
  'tool': ['audit', 'conversion', 'ctl', 'tables'],
  'model': ['model'],
  'bindings': ['cpp', 'go', 'java', 'python', 'recipes', 'rust', 'soak'],
  'project': ['compat', 'header', 'helpers', 'install', 'kubernetes', 'layers', 'release', 'unit'],
  'lint': ['lint'],
  'package': ['package'],
  # These load other runtimes or the preload library, which do not mix with a sanitized build.
  'hosts': ['container', 'copies', 'embedded', 'preload', 'run', 'tools', 'users'],
}
foreach suite, names : bats_files
  folder = {'daemon': 'system', 'tool': 'system', 'lint': 'project', 'package': 'project'}.get(suite, suite)
  foreach name : names
    test(name, bats, args: ['--tap', '--print-output-on-failure', files(folder / name + '.bats')],
         suite: suite, is_parallel: false, kwargs: test_settings)
  endforeach
endforeach
