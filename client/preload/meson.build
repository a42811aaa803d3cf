preload_libraries = {
  'fastclock-preload': {'sources': [], 'flags': [], 'folder': get_option('libdir')},
  # The same with its calls counted, for `fastclockctl run --report`.
  'fastclock-report': {'sources': ['counting.c'], 'flags': ['-DCOUNT_CALLS'], 'folder': get_option('libdir') / 'fastclock'},
}

if host_machine.cpu_family() not in ['x86_64', 'aarch64']
  foreach name, library : preload_libraries
    shared_library(name, 'no_counter.c', install: true, install_dir: library['folder'])
  endforeach
  subdir_done()
endif

# Only its constructor opens the segment, since a program cannot ask it to open nothing.
# The other two flags keep out symbols that only glibc has.
preload_flags = [client_args, '-DATTACH_ONLY_AT_LOAD', '-Wp,-U_FORTIFY_SOURCE', '-fno-stack-protector']
private_client = static_library(
  'private-client', client_sources,
  c_args: preload_flags,
  include_directories: project_headers,
  gnu_symbol_visibility: 'hidden',
)

foreach name, library : preload_libraries
  shared_library(
    name, 'preload.c', library['sources'],
    c_args: [preload_flags, library['flags']],
    include_directories: project_headers,
    link_whole: private_client,
    dependencies: threads_dep,
    gnu_symbol_visibility: 'hidden',
    link_args: [
      '-Wl,--version-script=' + meson.current_source_dir() / 'libfastclock-preload.map',
      client_link_args,
    ],
    link_depends: 'libfastclock-preload.map',
    install: true,
    install_dir: library['folder'],
  )
endforeach
