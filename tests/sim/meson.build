simulated_counter = ['-include', meson.current_source_dir() / 'arch.h']
sim_dep = declare_dependency(
  link_with: static_library(
    'sim', 'checks.c', 'displace.c', 'machine.c', 'mixture.c', 'process.c', 'ptp.c', 'sim.c', 'stepper.c',
    'time_daemons.c', 'world.c', reader_sources, convert_sources, utc_row_sources,
    c_args: simulated_counter,
    dependencies: [daemon_core_dep, testing_dep],
  ),
  compile_args: simulated_counter,
  dependencies: [daemon_core_dep, testing_dep],
)

foreach name : ['asked_source', 'audit', 'client', 'daemon', 'estimator', 'freeze', 'kernel_source', 'later', 'lease', 'overlap', 'pause', 'ptp', 'random', 'refusal', 'saved', 'time', 'truth']
  # It forks at every instruction, which a sanitizer's shadow memory makes slow and tells no more of.
  if name == 'freeze' and get_option('b_sanitize') != 'none'
    continue
  endif
  # These take minutes under emulation, and the others run the same arithmetic there.
  if name in ['audit', 'overlap', 'pause', 'ptp', 'refusal', 'time', 'truth'] and meson.is_cross_build()
    continue
  endif
  test(name, executable(name + '_test', name + '_test.c', dependencies: sim_dep),
       suite: 'sim', kwargs: test_settings)
endforeach
executable('vectors', 'vectors.c', dependencies: sim_dep)
