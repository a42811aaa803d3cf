# These reach the machine only through host.h and commit.h, so the simulation can run them as they are.
daemon_core_dep = declare_dependency(
  link_with: static_library(
    'daemon-core',
    'core/calibrator.c', 'core/history.c', 'core/jump_detector.c', 'core/publisher.c', 'core/sampler.c',
    'core/servo.c', 'core/ticker.c',
    'utc/estimator.c', 'utc/ntpd_corrections.c', 'utc/publish.c',
    'counter_check.c', 'main_loop.c',
    dependencies: fitness_dep,
  ),
  dependencies: fitness_dep,
)

config_dep = declare_dependency(
  link_with: static_library('daemon-config', 'config.c', 'settings.c', dependencies: [text_dep, inih_dep]),
  dependencies: [text_dep, inih_dep],
)
fastclockd = executable(
  'fastclockd',
  'commit.c', 'housekeeping.c', 'log.c', 'main.c', 'options.c', 'placement.c', 'priority.c',
  'process_reset.c', 'segment_file.c', 'service.c', 'wait.c', 'watchdog.c',
  dependencies: [config_dep, daemon_core_dep, host_dep, systemd_dep, uring_dep],
  install: true,
  install_dir: get_option('sbindir'),
)
