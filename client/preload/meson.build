if host_machine.cpu_family() not in ['x86_64', 'aarch64']
  shared_library('fastclock-preload', 'nothing.c', install: true)
  subdir_done()
endif

shared_library(
  'fastclock-preload', 'preload.c', client_sources,
  # It must not look for the segment before its constructor has found libc's clock.
  # The other two flags keep out symbols that only glibc has.
  c_args: ['-DLOOK_ONLY_WHEN_TOLD', '-Wp,-U_FORTIFY_SOURCE', '-fno-stack-protector'],
  include_directories: project_headers,
  dependencies: [dl_dep, threads_dep],
  gnu_symbol_visibility: 'hidden',
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'libfastclock-preload.map',
    client_link_args,
  ],
  link_depends: 'libfastclock-preload.map',
  install: true,
)
