fuzzers = {
  'calibration': [[], [client_static_dep, support_dep]],
  'config': [[], [config_dep]],
  'dump': [[], [ctl_dep, host_dep, client_static_dep]],
  'input': [[], [ctl_dep, client_static_dep]],
  'source': [['../sim/machine.c'], [daemon_core_dep]],
  'segment': [['../sim/machine.c', '../sim/process.c', reader_sources, convert_sources], [daemon_core_dep]],
}

programs = []
foreach name, parts : fuzzers
  programs += executable(
    name + '_fuzz', name + '_fuzz.c', parts[0],
    include_directories: ['../sim', '../support'],
    c_args: name == 'segment' ? ['-include', meson.current_source_dir() / '../sim/arch.h'] : [],
    dependencies: parts[1],
    link_args: '-fsanitize=fuzzer',
  )
endforeach
alias_target('fuzzers', programs)
