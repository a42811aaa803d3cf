# systemd reads these folders under /usr and /usr/local, whatever libdir is.
unit = configure_file(
  input: 'fastclockd.service.in',
  output: 'fastclockd.service',
  configuration: {'sbindir': get_option('prefix') / get_option('sbindir')},
  install_dir: 'lib/systemd/system',
)
install_data('fastclock.sysusers', rename: 'fastclock.conf', install_dir: 'lib/sysusers.d')

# Examples, so that installing again never overwrites an operator's own file.
install_data(
  'fastclock-alerts.yml', 'fastclockd.conf',
  install_dir: get_option('datadir') / 'doc/fastclock/examples',
)
