project(
  'fastclock', 'c',
  version: '0.5.0',
  meson_version: '>= 0.61',
  # Without dpkg-dev, Meson's own libdir on Debian is lib64, where neither pkg-config nor the loader looks.
  default_options: ['c_std=c11', 'cpp_std=c++17', 'buildtype=debugoptimized', 'warning_level=2', 'libdir=lib'],
)

compiler = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  compiler.get_supported_arguments(
    '-Wconversion', '-Wformat=2', '-Wmissing-prototypes', '-Wshadow', '-Wstrict-prototypes',
    '-Wundef', '-Wno-format-truncation', '-Wno-missing-field-initializers', '-fno-plt',
  ),
  language: 'c',
)

dl_dep = compiler.find_library('dl', required: false)
math_dep = compiler.find_library('m')
threads_dep = dependency('threads')

# Project headers are named from the root, as in "common/ns.h", which shows who uses whom.
public_headers = include_directories('include')
project_headers = [public_headers, include_directories('.')]

subdir('include')
subdir('client')
subdir('embedded')

# As a subproject, the two libraries are all that is built, and they need only libc.
if meson.is_subproject()
  subdir_done()
endif

build_programs = get_option('programs')
if build_programs
  inih_dep = dependency('inih')
  event_dep = dependency('libevent', version: '>= 2.1', include_type: 'system')
  json_dep = dependency('json-c', version: '>= 0.13', include_type: 'system')
  systemd_dep = dependency('libsystemd')
  uring_dep = dependency('liburing', version: '>= 2.0', include_type: 'system')
endif

subdir('client/preload')
subdir('bindings/cmake')
subdir('bindings/java')
if build_programs
  subdir('common')
  subdir('host')
  subdir('daemon')
  subdir('ctl')
  subdir('systemd')
  subdir('containers')
  subdir('docs/man')
endif
subdir('tests')
