# The core reaches the machine only through host.h and commit.h, so the simulation can run it as it is.
daemon_core_dep = declare_dependency(
  link_with: static_library(
    'daemon-core',
    'core/agenda.c', 'core/bound.c', 'core/history.c', 'core/judge.c', 'core/jumps.c', 'core/keeper.c',
    'core/publisher.c', 'core/sampler.c', 'core/servo.c', 'core/steering.c', 'core/ticker.c', 'core/truth.c',
    'core/turn.c',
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
  'commit.c', 'cpu.c', 'guard.c', 'inherit.c', 'log.c', 'loop.c', 'main.c', 'options.c', 'segment.c',
  'service.c', 'steward.c',
  dependencies: [config_dep, daemon_core_dep, host_dep, systemd_dep, uring_dep],
  install: true,
  install_dir: get_option('sbindir'),
)
