# These reach the machine only through host.h, commit.h and ask.h, so the simulation runs them as they are.
daemon_core_dep = declare_dependency(
  link_with: static_library(
    'daemon-core',
    'core/calibrator.c', 'core/history.c', 'core/jump_detector.c', 'core/publisher.c', 'core/sampler.c',
    'core/servo.c',
    'utc/anchor.c', 'utc/error_log.c', 'utc/estimator.c', 'utc/pause_watch.c', 'utc/tracker.c',
    'utc/withdrawal.c',
    'utc/sources/chrony.c', 'utc/sources/kernel.c', 'utc/sources/phc.c', 'utc/sources/ptp4l.c',
    'utc/sources/ptp_management.c', 'utc/sources/ptp_queue.c',
    'utc/sources/sources.c', 'utc/sources/timesyncd.c',
    'counter_check.c', 'main_loop.c',
    dependencies: fitness_dep,
  ),
  dependencies: fitness_dep,
)

config_dep = declare_dependency(
  link_with: static_library('daemon-config', 'config/file.c', 'config/settings.c', dependencies: [text_dep, inih_dep]),
  dependencies: [text_dep, inih_dep],
)
fastclockd = executable(
  'fastclockd',
  'event_log.c', 'guest_watch.c', 'housekeeping.c', 'main.c', 'placement.c', 'source_thread.c', 'watchdog.c',
  'config/options.c', 'core/commit.c', 'utc/sources/ask.c', 'utc/sources/ask_ptp.c', 'utc/hypervisor.c',
  'system/log.c', 'system/scheduling.c', 'system/segment_file.c', 'system/service.c', 'system/wait.c',
  dependencies: [config_dep, daemon_core_dep, host_dep, systemd_dep, uring_dep],
  install: true,
  install_dir: get_option('sbindir'),
)
