sim_dep = declare_dependency(
  link_with: static_library(
    'sim', 'checks.c', 'machine.c', 'sim.c', 'stepper.c', reader_sources,
    dependencies: [daemon_core_dep, testing_dep],
  ),
  dependencies: [daemon_core_dep, testing_dep],
)

foreach name : ['daemon', 'freeze', 'later', 'random', 'time']
  test(name, executable(name + '_test', name + '_test.c', dependencies: sim_dep),
       suite: 'sim', kwargs: test_settings)
endforeach
