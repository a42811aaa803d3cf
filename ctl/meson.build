# Apart from main.c, so that tests and the fuzzer can call into it.
ctl_dep = declare_dependency(
  link_with: static_library(
    'ctl',
    'calibration.c', 'call_costs.c', 'candidates.c', 'check.c', 'clients.c', 'clocks.c', 'convert.c',
    'counted_run.c', 'dump.c', 'fence_cost.c', 'findings.c', 'list.c', 'metrics.c', 'observe.c',
    'obstacle.c', 'output.c', 'record.c', 'record_file.c', 'run.c', 'run_report.c', 'status.c', 'utc.c',
    'watch.c',
    c_args: [
      '-DLIBDIR="@0@"'.format(get_option('prefix') / get_option('libdir')),
      '-DLIBDIR_FROM_BINDIR="../@0@"'.format(get_option('libdir')),
    ],
    dependencies: [fitness_dep, json_dep, systemd_dep],
  ),
  dependencies: [dl_dep, fitness_dep, json_dep, systemd_dep],
)

# It judges the host with the daemon's own code, so that `check` and the daemon cannot disagree.
fastclockctl = executable(
  'fastclockctl', 'arguments.c', 'main.c',
  dependencies: [ctl_dep, host_dep, client_static_dep],
  install: true,
)

install_data(
  'fastclockctl.bash',
  rename: 'fastclockctl',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)
