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

custom_target(
  'fastclock.jar',
  output: 'fastclock.jar',
  command: [files('build-jar.sh'), import('fs').parent(jni_headers), '@OUTPUT@'],
  # The static libraries stand for the C sources, which the script compiles again.
  depends: [static_client, embedded],
  depend_files: files(
    'build-native.sh', 'src/main/c/jni.c', 'src/main/java/fastclock/FastClock.java',
    'src/main/java/fastclock/Memory.java', 'src/main/java/fastclock/NativeLibrary.java',
    'src/main/java/fastclock/Rfc3339.java', 'src/main/java/fastclock/TestClock.java',
  ),
  install: true,
  install_dir: get_option('datadir') / 'java',
)

# For java.library.path, where a JVM may not unpack the jar's own copy.
shared_library(
  'fastclock-jni', 'src/main/c/jni.c',
  c_args: ['-isystem' + jni_headers, '-isystem' + jni_headers / 'linux'],
  include_directories: project_headers,
  dependencies: [embedded_dep, client_static_dep],
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'src/main/c/libfastclock-jni.map',
    client_link_args,
  ],
  link_depends: 'src/main/c/libfastclock-jni.map',
  install: true,
  install_dir: get_option('libdir') / 'jni',
)
