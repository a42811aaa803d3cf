# systemd reads these folders under /usr and /usr/local, whatever libdir is.
paths = {
  'bindir': get_option('prefix') / get_option('bindir'),
  'sbindir': get_option('prefix') / get_option('sbindir'),
}
foreach unit : ['fastclockd.service', 'fastclock-metrics.service', 'fastclock-record.service']
  configure_file(input: unit + '.in', output: unit, configuration: paths, install_dir: 'lib/systemd/system')
endforeach
install_data('fastclockd-retry.timer', 'fastclock-metrics.timer', install_dir: 'lib/systemd/system')
install_data('fastclock.sysusers', rename: 'fastclock.conf', install_dir: 'lib/sysusers.d')
install_data('fastclock.tmpfiles', rename: 'fastclock.conf', install_dir: 'lib/tmpfiles.d')

install_data('60-fastclock.rules', install_dir: 'lib/udev/rules.d')

# Examples, so that installing again never overwrites an operator's own file.
install_data(
  'fastclock-alerts.yml', 'fastclockd.conf',
  install_dir: get_option('datadir') / 'doc/fastclock/examples',
)
