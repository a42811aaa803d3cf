process_dep = declare_dependency(
  link_with: static_library('process', 'process.c', dependencies: [testing_dep, support_dep]),
  dependencies: [testing_dep, support_dep, embedded_dep, client_static_dep, dl_dep, threads_dep],
)

# Under emulation the others would test the emulator's namespaces and robust futexes.
foreach name : ['agreement', 'segment'] + (meson.is_cross_build() ? [] : ['changeover', 'client', 'damage', 'duration', 'embedded', 'lease', 'test_clock', 'timers'])
  test(name, executable(name + '_test', name + '_test.c', dependencies: process_dep),
       suite: 'client', is_parallel: false, depends: client,
       kwargs: test_settings)
endforeach

executable('handover_test', 'embedded_test.c', c_args: '-DTAKES_A_MINUTE', dependencies: process_dep)
executable('probe', 'probe.c', dependencies: [client_dep, threads_dep])
executable('preload_test', 'preload_test.c', dependencies: [testing_dep, support_dep, dl_dep, threads_dep])
executable('hermit', 'hermit.c')
shared_module('plugin', 'plugin.c', dependencies: client_static_dep)
shared_module('embedding_plugin', 'embedding_plugin.c', dependencies: [embedded_dep, client_static_dep])
if not build_programs
  subdir_done()
endif

if not meson.is_cross_build()
  test('true_time', executable('true_time_test', 'true_time_test.c', dependencies: process_dep),
       suite: 'client', is_parallel: false, kwargs: test_settings)
endif
executable('stamps', 'stamps.c', dependencies: [support_dep, client_dep])
executable('awkward', 'awkward.c', dependencies: threads_dep)
executable('caller', 'caller.c', dependencies: threads_dep)
executable('deny', 'deny.c')
shared_library('busy_cores', 'busy_cores.c', dependencies: dl_dep)
shared_library('spy', 'spy.c', dependencies: dl_dep)
executable('chrono_test', 'chrono_test.cpp', dependencies: [client_dep, threads_dep],
           override_options: 'cpp_std=c++11')
