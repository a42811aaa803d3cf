examples = get_option('datadir') / 'doc/fastclock/examples'
install_data('daemonset.yaml', 'device-plugin.yaml', install_dir: examples)
# The spec names the preload library where a default install from source has it.
configure_file(
  input: 'fastclock.cdi.json',
  output: 'fastclock.cdi.json',
  command: ['sed', 's|/usr/local/lib/|@0@/|'.format(get_option('prefix') / get_option('libdir')), '@INPUT@'],
  capture: true,
  install_dir: examples,
)
