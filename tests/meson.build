support_dep = declare_dependency(
  link_with: static_library('support', 'support/daemon.c', dependencies: daemon_core_dep),
  include_directories: [public_headers, 'support'],
)

if get_option('bench')
  add_languages('cpp', native: false)
  subdir('bench')
endif

if not get_option('tests')
  subdir_done()
endif

cmocka_dep = dependency('cmocka')
testing_dep = declare_dependency(
  link_with: static_library(
    'testing', 'support/testing.c',
    include_directories: public_headers,
    dependencies: cmocka_dep,
  ),
  include_directories: [public_headers, 'support'],
  dependencies: cmocka_dep,
)

test_env = environment({'CMOCKA_MESSAGE_OUTPUT': 'TAP'})
tap_test = {'protocol': 'tap', 'env': test_env, 'timeout': 600}

subdir('sim')
