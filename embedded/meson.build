embedded = static_library(
  'fastclock-embedded', 'amalgamation.c',
  c_args: client_args,
  include_directories: project_headers,
  dependencies: [math_dep, threads_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
)
# It serves whichever copy of the client it is linked with.
embedded_dep = declare_dependency(link_with: embedded, dependencies: [math_dep, threads_dep])
meson.override_dependency(
  'fastclock-embedded',
  declare_dependency(
    dependencies: [embedded_dep, get_option('default_library') == 'static' ? client_static_dep : client_dep],
  ),
)

import('pkgconfig').generate(
  embedded,
  name: 'fastclock-embedded',
  description: 'fastclock\'s calibrator on a thread of the program, for hosts with no daemon',
  requires: 'fastclock-client',
)
