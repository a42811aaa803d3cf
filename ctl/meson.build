# It makes no system call, so the simulation can run it as it is.
utc_row_sources = files('utc_log/rows.c')

# Apart from main.c, so that tests and the fuzzer can call into it.
ctl_dep = declare_dependency(
  link_with: static_library(
    'ctl',
    'command.c', 'output.c',
    'audit/audit.c', 'audit/page.c', 'audit/reader.c', 'audit/report.c',
    'calibration/files.c', 'calibration/record.c', 'calibration/record_file.c',
    'check/check.c', 'check/clocks.c', 'check/findings.c',
    'convert/answers.c', 'convert/convert.c', 'convert/ftrace.c', 'convert/heading.c', 'convert/input.c',
    'convert/jsonl.c', 'convert/list.c', 'convert/rows.c', 'convert/table.c', 'convert/value.c',
    'run/call_costs.c', 'run/child.c', 'run/program_file.c', 'run/report.c', 'run/run.c',
    'status/clients.c', 'status/dump.c', 'status/metrics.c', 'status/metrics_command.c',
    'status/metrics_server.c',
    'status/observe.c', 'status/process.c', 'status/status.c', 'status/utc.c', 'status/wait_sync.c', 'status/watch.c',
    'utc_log/format.c', 'utc_log/writer.c', utc_row_sources,
    c_args: [
      '-DLIBDIR="@0@"'.format(get_option('prefix') / get_option('libdir')),
      '-DLIBDIR_FROM_BINDIR="../@0@"'.format(get_option('libdir')),
    ],
    dependencies: [event_dep, fitness_dep, json_dep, systemd_dep],
  ),
  dependencies: [dl_dep, event_dep, fitness_dep, json_dep, math_dep, systemd_dep],
)

# It judges the host with the daemon's own code, so that `check` and the daemon cannot disagree.
fastclockctl = executable(
  'fastclockctl', 'main.c',
  dependencies: [ctl_dep, host_dep, client_static_dep],
  install: true,
)

install_data(
  'fastclockctl.bash',
  rename: 'fastclockctl',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)
