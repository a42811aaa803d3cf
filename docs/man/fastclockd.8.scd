fastclockd(8)

# NAME

fastclockd - publish the kernel's time for programs to read from the CPU's counter

# SYNOPSIS

*fastclockd* [*--segment* _PATH_] [*--cpu* _N_] [*--config* _FILE_] [_OPTION_]...

*fastclockd --check-config* [_FILE_]

# DESCRIPTION

*fastclockd* measures how the CPU's counter relates to the kernel's clocks, and
publishes that in a shared segment, one epoch ahead. It also publishes an interval
that holds UTC, from what the host's time daemon has measured.
It never sets a clock. It runs in the foreground and needs neither root nor systemd.

It pins its main loop's thread to one CPU, at the lowest real-time priority if it
may, and moves it if another task takes that CPU. It raises its soft resource
limits to the hard ones. At start, after a counter jump, and when CPUs or clocksources come or go, it runs a
thread on each other CPU for about 0.1 ms to compare their counters.

It refuses to start in a time namespace with an offset, where it could serve no
process outside. *Counter=force* overrides that.

Under systemd it reports ready once clients are fast, or once it has found that
the counter cannot be used. It waits up to 5 s for a kernel that is still on
*tsc-early*.

# OPTIONS

*--segment* _PATH_
	Where to publish. The default is *FASTCLOCK_SEGMENT*, or else
	_/run/fastclock/clock_. Choose a tmpfs directory that only the daemon's user
	can write. A file there that is not a segment is moved to _PATH_*.damaged*.

*--config* _FILE_
	Read this file, which must exist, instead of the default one.

*--check-config* [_FILE_]
	Print the settings that the file and the flags come to, and exit.

*--cpu*, *--counter*, *--epoch*, *--coarse-interval*, *--history*, *--max-drift*, *--source-error*, *--time-source*, *--ptp-socket*, *--ptp-domain*, *--phc-device*, *--guest-pauses*
	Override the keys of *fastclockd.conf*(5).

*-h*, *--help*, *--version*
	Print the usage or the version.

# SIGNALS

*SIGHUP*
	Read the configuration again. A bad file leaves the running settings alone.

*SIGTERM*, *SIGINT*
	Exit. The segment stays, and clients move to the kernel's clock within two
	epochs.

# LOGGING

Lines go to the journal, or else to standard error. A log that is not read costs
lines, which *fastclockctl status* counts, and never holds up the clock.

The journal field *FASTCLOCK_EVENT* is one of *life*, *verdict*, *step*, *missed*,
*counter_jump*, *restart*, *cpu*, *segment*, *utc*, *pause*, *contradiction*,
*leap_second* and *reference*. Each but the first gets a burst of lines. If it goes on, its lines
are held back and summed up: once a minute for missed epochs and for true time,
and every 6 s for the rest. A summary ends with the last line that it stands for,
and *FASTCLOCK_LINES* says how many those are.

Lines about true time have these fields too, where they apply.

*FASTCLOCK_UTC_STATE*, *FASTCLOCK_UTC_SOURCE*, *FASTCLOCK_UTC_REASON*, *FASTCLOCK_UTC_WIDTH_NS*
	As in *fastclockctl status --json*.

*FASTCLOCK_UTC_OLD_STATE*, *FASTCLOCK_DURATION_NS*
	The state that has just ended, and how long it lasted.

*FASTCLOCK_PAUSE*, *FASTCLOCK_DURATION_NS*
	One of *suspend*, *pause*, *restore* and *counter_jump*, and its length.

*FASTCLOCK_GAP_NS*
	How far outside the interval a contradicting measurement was.

*FASTCLOCK_MIDNIGHT_NS*
	When a leap second is due.

*FASTCLOCK_REFERENCE*
	The grandmaster's identity, or the hardware clock's name.

# ENVIRONMENT

*FASTCLOCK_CHRONY_PORT*
	chrony's *cmdport*, if that is not 323. With 0, chrony is never asked.

*FASTCLOCK_FIND_PTP*
	With 0, ptp4l and a hardware clock are used only if the settings name them.

# EXIT STATUS

0 when asked to stop; 1 if it cannot start, or another daemon has taken its
place; 2 for wrong usage; 78 for a bad configuration or a CPU that it may not use.

# FILES

_/etc/fastclock/fastclockd.conf_
	The configuration, if any.

_/run/fastclock/clock_
	The segment. If it is deleted, or its header, size, mode or owner is changed,
	the daemon makes it again. Never truncate it: that can kill clients with *SIGBUS*.

_/run/fastclock/clock.lock_
	Keeps a second daemon out.

_/dev/ptp\*_
	Hardware clocks, which the daemon opens only to read.

_/dev/vmclock0_
	Tells a guest of a restore or a migration. The daemon uses it as soon as it
	is there and can be read.

# SEE ALSO

*fastclockd.conf*(5), *fastclockctl*(1), *fastclock*(3)
