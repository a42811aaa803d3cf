unit_tests = {
  'commit': [[], [daemon_core_dep, daemon_host_dep]],
  'config': [[], [config_dep]],
  'cores': [['../../daemon/cores.c'], [daemon_core_dep, support_dep, threads_dep]],
  'fitness': [[], [ctl_dep]],
  'ring': [[], [threads_dep]],
}

foreach name, parts : unit_tests
  test(name, executable(name + '_test', name + '_test.c', parts[0], dependencies: [testing_dep, parts[1]]),
       suite: 'unit', kwargs: test_settings)
endforeach
