# Linked with the shared library, and built with the project's ordinary flags, as a user would.
executable(
  'fastclock-bench',
  'accuracy.cpp', 'main.cpp', 'reads.cpp', 'report.cpp', 'rounds.cpp', 'scaling.cpp',
  'startup.cpp', 'tail.cpp',
  dependencies: [
    client_dep, support_dep, dl_dep, threads_dep,
    dependency('benchmark', include_type: 'system'),
    dependency('absl_time', include_type: 'system'),
  ],
)
