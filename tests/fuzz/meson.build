fuzzers = {
  'config': [[], [config_dep]],
  'dump': [[], [ctl_dep, host_dep, client_static_dep]],
  'segment': [['../sim/machine.c', reader_sources], [daemon_core_dep]],
}

foreach name, parts : fuzzers
  executable(
    name + '_fuzz', name + '_fuzz.c', parts[0],
    include_directories: ['../sim', '../support'],
    dependencies: parts[1],
    link_args: '-fsanitize=fuzzer',
  )
endforeach
