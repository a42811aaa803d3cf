bench_dep = declare_dependency(
  dependencies: [
    support_dep, dl_dep, threads_dep,
    dependency('benchmark', include_type: 'system'),
    dependency('absl_time', include_type: 'system'),
  ],
)

# Built with the project's ordinary flags, as a user would, and linked each way.
bench_objects = static_library(
  'bench',
  'accuracy.cpp', 'cold.cpp', 'conversion.cpp', 'convert_tool.cpp', 'embedded.cpp', 'handover.cpp', 'main.cpp',
  'reads.cpp', 'report.cpp', 'rounds.cpp', 'scaling.cpp', 'startup.cpp', 'tail.cpp',
  pic: false,
  dependencies: bench_dep,
).extract_all_objects(recursive: false)
executable('fastclock-bench', objects: bench_objects, dependencies: [bench_dep, embedded_dep, client_dep], link_language: 'cpp')
executable(
  'fastclock-bench-static',
  objects: bench_objects,
  dependencies: [bench_dep, embedded_dep, client_static_dep],
  link_language: 'cpp',
)
shared_module('bare_counter', 'programs/bare_counter.c', include_directories: project_headers)
