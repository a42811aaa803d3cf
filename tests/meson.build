support_dep = declare_dependency(
  link_with: static_library(
    'support', 'support/daemon.c', 'support/witness.c',
    dependencies: daemon_core_dep,
  ),
  include_directories: [public_headers, 'support'],
)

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
executable('readers', 'support/readers.c', dependencies: [support_dep, client_dep])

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
