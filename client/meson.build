# The core reaches the machine only through system.h, so the simulation can run it as it is.
reader_sources = files(
  'core/bulk.c', 'core/coarse.c', 'core/convert.c', 'core/fine.c', 'core/fork.c', 'core/history.c',
  'core/hold.c', 'core/look.c', 'core/plain.c', 'core/reasons.c', 'core/snapshot.c',
  'core/standing.c', 'core/status.c', 'core/true_time.c', 'core/view.c',
)
calibration_sources = files(
  'calibration/block.c', 'calibration/catalogue.c', 'calibration/encoder.c', 'calibration/lookup.c',
  'calibration/saver.c', 'calibration/source.c',
)
client_sources = [reader_sources, files('gettime.c', 'process.c', 'system.c')]

# nodelete: after dlclose, another thread may still be inside a read.
# now: no symbol is looked up later, inside a signal handler or an allocator.
client_link_args = ['-Wl,-z,nodelete', '-Wl,-z,now']

client = both_libraries(
  'fastclock-client', client_sources, calibration_sources,
  'exports.c', 'lifetime.c', 'save.c', 'testing.c', 'vdso.c',
  include_directories: project_headers,
  dependencies: threads_dep,
  gnu_symbol_visibility: 'hidden',
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'libfastclock-client.map',
    client_link_args,
  ],
  link_depends: 'libfastclock-client.map',
  version: '1.0.0',
  install: true,
)
client_dep = declare_dependency(
  link_with: client.get_shared_lib(),
  include_directories: public_headers,
)
client_static_dep = declare_dependency(
  link_with: client.get_static_lib(),
  include_directories: public_headers,
)
meson.override_dependency(
  'fastclock-client',
  get_option('default_library') == 'static' ? client_static_dep : client_dep,
)

import('pkgconfig').generate(
  client,
  name: 'fastclock-client',
  description: 'The kernel\'s time at the cost of a counter read',
)
