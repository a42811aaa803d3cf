libdir = get_option('prefix') / get_option('libdir')
cmake_values = {
  'version': meson.project_version(),
  'includedir_from_libdir': run_command(
    'realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to', libdir,
    get_option('prefix') / get_option('includedir'),
    check: false,
  ).stdout().strip(),
}
# BusyBox's realpath cannot do that.
if cmake_values['includedir_from_libdir'] == ''
  cmake_values += {'includedir_from_libdir': '../' + get_option('includedir')}
endif

foreach name : ['fastclock-config.cmake', 'fastclock-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: cmake_values,
    install_dir: get_option('libdir') / 'cmake/fastclock',
  )
endforeach
