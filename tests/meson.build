support_dep = declare_dependency(
  link_with: static_library('support', 'support/daemon.c', dependencies: daemon_core_dep),
  include_directories: [public_headers, 'support'],
)

if get_option('bench')
  add_languages('cpp', native: false)
  subdir('bench')
endif
