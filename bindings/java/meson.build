if meson.is_cross_build() or not add_languages('java', native: false, required: get_option('java'))
  subdir_done()
endif
if not meson.get_compiler('java').version().version_compare('>= 17')
  assert(not get_option('java').enabled(), 'the Java binding needs JDK 17 or later')
  subdir_done()
endif

jdk = run_command('realpath', find_program('javac').full_path(), check: true).stdout().strip()
jni_headers = import('fs').parent(import('fs').parent(jdk)) / 'include'
if not import('fs').exists(jni_headers / 'jni.h')
  assert(not get_option('java').enabled(), 'jni.h is not in ' + jni_headers)
  subdir_done()
endif

jar(
  'fastclock', 'fastclock/FastClock.java', 'fastclock/Memory.java',
  java_args: ['--release', '17'],
  install: true,
  install_dir: get_option('datadir') / 'java',
)

# With the client linked in, so that one file is all that a JVM has to find.
shared_library(
  'fastclock-jni', 'jni.c',
  c_args: ['-isystem' + jni_headers, '-isystem' + jni_headers / 'linux'],
  dependencies: client_static_dep,
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'libfastclock-jni.map',
    client_link_args,
  ],
  link_depends: 'libfastclock-jni.map',
  install: true,
  install_dir: get_option('libdir') / 'jni',
)
