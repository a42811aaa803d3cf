# A project of its own, for meson-python. It carries the client library, so nothing need be installed.
# A free-threaded Python has no limited API, so only the wheel that is meant for every version asks for it.
project('fastclock', 'c', meson_version: '>= 1.3', default_options: ['c_std=c11', 'python.allow_limited_api=false'])

# An sdist has its own copy of the C sources, which this script puts there.
root = import('fs').is_dir('c') ? 'c' : '../..'
meson.add_dist_script(
  'sh', '-ec',
  'cd "$0" && mkdir "$MESON_DIST_ROOT/c" && cp -R --parents client common daemon/core embedded host include "$MESON_DIST_ROOT/c"',
  meson.current_source_dir() / root,
)

python = import('python').find_installation(pure: false)
python.extension_module(
  '_native', 'native.c', root / 'client/amalgamation.c', root / 'embedded/amalgamation.c',
  c_args: ['-DFASTCLOCK_EXPORT=', '-DFASTCLOCK_EMBEDDED_EXPORT=', '-fno-plt'],
  # Python never unloads an extension, and this spares its exit a wait for the embedded clock's thread.
  link_args: '-Wl,-z,nodelete',
  include_directories: [root, root / 'include'],
  dependencies: [dependency('threads'), meson.get_compiler('c').find_library('m')],
  limited_api: '3.11',
  subdir: 'fastclock',
  install: true,
)
python.install_sources(
  'fastclock/__init__.py', 'fastclock/_conversion.py', 'fastclock/_native.pyi', 'fastclock/py.typed',
  'fastclock/_format.py', 'fastclock/logging.py', 'fastclock/pytest_plugin.py',
  'fastclock/structlog.py', 'fastclock/testing.py',
  subdir: 'fastclock',
)
