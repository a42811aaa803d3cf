# The second is the first with its calls counted, for `fastclockctl run --report`.
preload_libraries = {
  'fastclock-preload': [[], [], get_option('libdir')],
  'fastclock-report': [['counting.c'], ['-DCOUNT_CALLS'], get_option('libdir') / 'fastclock'],
}

foreach name, parts : preload_libraries
  if host_machine.cpu_family() not in ['x86_64', 'aarch64']
    shared_library(name, 'nothing.c', install: true, install_dir: parts[2])
    continue
  endif
  shared_library(
    name, 'preload.c', parts[0], client_sources,
    # It must not look for the segment before its constructor has found libc's clock.
    # The next two flags keep out symbols that only glibc has.
    c_args: ['-DLOOK_ONLY_WHEN_TOLD', '-Wp,-U_FORTIFY_SOURCE', '-fno-stack-protector', parts[1]],
    include_directories: project_headers,
    dependencies: [dl_dep, threads_dep],
    gnu_symbol_visibility: 'hidden',
    link_args: [
      '-Wl,--version-script=' + meson.current_source_dir() / 'libfastclock-preload.map',
      client_link_args,
    ],
    link_depends: 'libfastclock-preload.map',
    install: true,
    install_dir: parts[2],
  )
endforeach
