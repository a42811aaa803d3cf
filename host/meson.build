# Judging is apart from reading, so that the simulation can link its own readings.
fitness_dep = declare_dependency(
  link_with: static_library('fitness', 'fitness.c', dependencies: text_dep),
  dependencies: text_dep,
)
host_dep = declare_dependency(
  link_with: static_library(
    'host', 'affinity.c', 'clocks.c', 'cores.c', 'proc.c', 'survey.c',
    include_directories: project_headers,
  ),
  dependencies: [dl_dep, threads_dep],
)
