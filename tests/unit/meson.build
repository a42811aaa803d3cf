unit_tests = {
  'adjtimex': [[], [host_dep]],
  'vector': [['../../client/convert/vector.c'], []],
  'commit': [['../../daemon/core/commit.c'], [host_dep]],
  'config': [[], [config_dep]],
  'cores': [['../../host/affinity.c', '../../host/cores.c', '../../host/proc.c'], [support_dep, threads_dep]],
  'fitness': [[], [ctl_dep]],
  'format': [[], [client_static_dep, threads_dep]],
  'log': [['../../daemon/system/log.c', '../../daemon/system/scheduling.c', '../../host/affinity.c', '../../host/proc.c'],
          [support_dep, systemd_dep, text_dep, threads_dep]],
  'ring': [[], [threads_dep]],
}

foreach name, parts : unit_tests
  program = executable(name + '_test', name + '_test.c', parts[0], dependencies: [testing_dep, parts[1]])
  test(name, program, suite: 'unit', kwargs: test_settings)
  if name == 'commit' and not meson.is_cross_build()
    # As under glibc before 2.35.
    test('commit, with rseq left to us', find_program('env'), args: ['GLIBC_TUNABLES=glibc.pthread.rseq=0', program],
         suite: 'unit', kwargs: test_settings)
  endif
endforeach
