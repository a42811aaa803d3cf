# The core reaches the machine only through host.h, so the simulation can run it as it is.
daemon_core_dep = declare_dependency(
  link_with: static_library(
    'daemon-core',
    'agenda.c', 'fitness.c', 'history.c', 'judge.c', 'jumps.c', 'keeper.c', 'publisher.c',
    'sampler.c', 'servo.c', 'settings.c', 'text.c', 'ticker.c',
    include_directories: public_headers,
    dependencies: math_dep,
  ),
  include_directories: [public_headers, '.'],
  dependencies: math_dep,
)

daemon_host_dep = declare_dependency(
  link_with: static_library(
    'daemon-host',
    'affinity.c', 'commit.c', 'cores.c', 'host.c', 'survey.c',
    include_directories: public_headers,
  ),
  dependencies: [dl_dep, threads_dep],
)

config_dep = declare_dependency(
  link_with: static_library('daemon-config', 'config.c', dependencies: [daemon_core_dep, inih_dep]),
  dependencies: [daemon_core_dep, inih_dep],
)
fastclockd = executable(
  'fastclockd',
  'cpu.c', 'guard.c', 'inherit.c', 'log.c', 'loop.c', 'main.c', 'options.c', 'segment.c',
  'service.c', 'steward.c',
  dependencies: [config_dep, daemon_host_dep, systemd_dep, uring_dep],
  install: true,
  install_dir: get_option('sbindir'),
)
