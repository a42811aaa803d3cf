# The core reaches the machine only through system.h, so the simulation can run it as it is.
reader_sources = files(
  'core/agreement.c', 'core/attach.c', 'core/clamp.c', 'core/coarse.c', 'core/fine.c',
  'core/history_map.c', 'core/lease.c', 'core/snapshot.c', 'core/state.c', 'core/status.c',
  'core/true_time.c',
)
convert_sources = files(
  'calibration/block.c', 'calibration/encoder.c', 'calibration/index.c', 'calibration/lookup.c',
  'calibration/saver.c', 'convert/convert.c', 'convert/history.c', 'convert/vector.c',
)
# What the preload library needs too.
client_sources = [reader_sources, files('calls.c', 'gettime.c', 'next_gettime.c', 'process.c', 'system.c')]

# With a file for each feature and a section for each function, a linker can leave out whatever a
# program does not call.
client_args = ['-ffunction-sections', '-fdata-sections']

# nodelete: after dlclose, another thread may still be inside a read.
# now: no symbol is looked up later, inside a signal handler or an allocator.
client_link_args = ['-Wl,-z,nodelete', '-Wl,-z,now', '-Wl,--gc-sections']

library_sources = [
  client_sources, convert_sources,
  'conversion.c', 'embedding.c', 'exports.c', 'format.c', 'lifetime.c', 'testing.c',
]

# It exports nothing. Otherwise the loader would give another copy in the process some of its
# symbols, and not the rest.
static_client = static_library(
  'fastclock-client', library_sources,
  c_args: [client_args, '-DFASTCLOCK_EXPORT='],
  include_directories: project_headers,
  dependencies: threads_dep,
  gnu_symbol_visibility: 'hidden',
  install: true,
)
client = shared_library(
  'fastclock-client', library_sources,
  c_args: client_args,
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
  link_with: client,
  include_directories: public_headers,
)
client_static_dep = declare_dependency(
  link_with: static_client,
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
