install_headers('fastclock.h', 'fastclock.hpp')
install_headers(
  'fastclock/calibration.h', 'fastclock/compiler.h', 'fastclock/convert.h', 'fastclock/counter.h',
  'fastclock/embedded.h', 'fastclock/format.h', 'fastclock/format.hpp', 'fastclock/layout.h', 'fastclock/read.h',
  'fastclock/spdlog.hpp', 'fastclock/testing.h',
  subdir: 'fastclock',
)
install_headers(
  'fastclock/arch/aarch64.h', 'fastclock/arch/generic.h', 'fastclock/arch/x86_64.h',
  subdir: 'fastclock/arch',
)
