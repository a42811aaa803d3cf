text_dep = declare_dependency(
  link_with: static_library('text', 'text.c', 'utc_text.c', include_directories: project_headers, dependencies: math_dep),
  include_directories: project_headers,
  dependencies: math_dep,
)
