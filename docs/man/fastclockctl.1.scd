fastclockctl(1)

# NAME

fastclockctl - inspect the fastclock daemon and the host's clocks

# SYNOPSIS

*fastclockctl* [*--segment* _PATH_] [_COMMAND_] [*--json*]

*fastclockctl run* [_OPTION_]... [*--*] _PROGRAM_ [_ARGUMENT_]...

# COMMANDS

*status* [*--alive*]
	Whether clients are fast and, if not, why and what to do. Also the counter's
	rate, the distance from the kernel's clock, the most that the host can be
	from UTC, the daemon and its event counts. This is the default. With
	*--alive*, the exit status says only whether the daemon is running. The pid of
	a daemon in another pid namespace is not shown, and is null in JSON.

	Under PTP it names the grandmaster, its class and its accuracy, and any claim
	that it lacks. JSON has those in *utc.reference*.

*check*
	Whether this host is fit: CPU flags, clocksources, hypervisor, agreement
	between cores, io_uring and NTP, each with what to do. It needs no daemon,
	and runs a thread briefly on every CPU.

*clocks*
	Each clock's resolution, smallest observed step and cost, on one core and on
	all at once. It keeps every allowed core busy for a few seconds.

*clients*
	The processes that map the segment, with each one's container, and whether it
	is linked with a fastclock library or runs under the preload library. One that is left on a
	deleted segment moves over at its next read, unless it is preloaded, attached with
	*FASTCLOCK_ATTACH_NO_RETRY*, or cannot open the path; restart such a one. Only
	root on the host sees every process, and the output says when it could not.

*watch* [*--interval* _TIME_] [*--count* _N_]
	The distance from the kernel, the most that the host can be from UTC, the
	rate and events, every 250 ms. On a terminal it draws a sparkline; when piped
	it prints one line a sample, and names the grandmaster on standard error.

*metrics* [*--output* _FILE_|*--listen* [_ADDRESS_*:*]_PORT_]
	Prometheus text. *--output* replaces the file in one step, as
	node_exporter's textfile collector needs. _fastclock-metrics.timer_ runs
	that every minute. *--listen* serves it over HTTP, to anyone who can connect.
	Give an address, such as *127.0.0.1:9476* or *[::1]:9476*, or it listens on
	all of them. A request that pauses for 5 s, or takes 20 s in all, is dropped.

*record* [*--output* _FILE_ [*--tolerance* _TIME_] [*--max-size* _SIZE_ [*--keep* _N_]]] [*--utc-log* _DIR_] [*--once*]
	Follow the daemon's history into a calibration file, until *SIGTERM*, *SIGINT*
	or *SIGHUP*; or with *--once*, up to now. It is exact, or within a
	tolerance of at most 1 s. It carries on an existing file, waits for a daemon,
	and keeps trying on a full disk. At _SIZE_, such as *32M*, the file becomes
	_FILE_*.1*, and so on up to _N_, 9 by default; the oldest is deleted, but for the
	last block of each run, so that an earlier boot's values stay *ambiguous*.
	It logs each hole in what it saves, and fails if it saved nothing or fell
	behind the daemon's history.

	With *--utc-log*, it keeps the host's distance from UTC in _DIR_, in a CSV file
	for each day. Those files are never rotated or deleted.

*audit* [*--log* _DIR_] [*--day* _DATE_|*--at* _TIME_|*--since* _TIME_ *--until* _TIME_] [*--limit* _TIME_] [*--json*] [*--html* _FILE_]
	Say how far from UTC the host was, by the log in _DIR_, which is
	_/var/log/fastclock_ by default and may also be one file. The exit status is 0
	only if every second was recorded, known and within the limit.

	A time is ISO 8601, and UTC if it has no zone; or *@* and the seconds since
	1970. The period ends a minute ago unless *--until* is given, and lasts 24 hours
	unless *--since* is. *--html* also writes a page with a plot.

	The JSON has *within_limit*, *worst_error_ns*, *worst_at*, *sources*, the
	*seconds* that were *within*, *over*, *unknown* and *unrecorded*, and the
	*stretches* that did not pass.

*convert* [*--calibration* _FILE_]... [*--run* _N_] [*--monotonic*|*--rfc3339*] [*--hex*] [_LIST_]
	Read a counter value a line, from _LIST_ or standard input, and print its
	realtime in nanoseconds. _FILE_ may be a folder of calibration files; with
	none, the daemon's history is used. Damaged blocks, and entries of a folder
	that hold no calibration or cannot be read, are named on standard error.

	A value is decimal, or hexadecimal after *0x* or with *--hex*, and may be
	quoted. The text is UTF-8, Latin-1, or UTF-16 with a byte order mark, with any
	line ending and at most 255 bytes a line.

	Each line of input gets one line of output. A blank line or a *#* comment
	gets a blank line, and a title before the first value gets a heading. A
	value that does not convert gets the word *invalid*, *unknown* or
	*ambiguous*, and makes the exit status 1. So does input with no value.

*convert* ... *--column* _NAME_|_N_... [*--separator* _MARK_] [_TABLE_]
	Convert the column with that heading, or that number from 1. The option may be
	repeated. *Status 0 means that every value in the named columns was converted,
	and that no other byte changed.* Empty cells, comments, titles, rows of units,
	footers and repeated headings are not values.

	The heading, or else the first row, says how many cells a row has. A line that
	begins with *#* is a row if it has that many and a value; otherwise it is a
	comment. A row with more cells makes the status 1 if another of them could be
	the value, as under an index that has no heading.

	The separator is found from the first 256 KiB: a tab, semicolon, comma, bar or
	spaces. If two of those fit, it stops, and *--separator* decides; that takes
	*tab*, *space* or any one mark. Cells may be quoted as in RFC 4180. A
	heading's letter case and spaces do not matter.

*convert* ... *--format* *jsonl* *--column* _KEY_... [_LINES_]
	The same for JSON lines, where _KEY_ is a key of each line's outermost object.
	A null is not a value, but a line that lacks the key makes the status 1.

*convert* ... *--format* *ftrace*|*binary* [_INPUT_]
	Convert the timestamps of ftrace text that was taken with the *x86-tsc* clock,
	and print the rest as it was. It refuses the layouts of *function_graph*, the
	latency format and *perf script*. Or read little-endian 64-bit values, and
	print a line for each.

*convert* *--calibration* _FILE_ *--list* [*--json*]
	Show the runs of the counter that are saved, with their holes, and the numbers
	that *--run* takes.

*dump* [_FILE_]
	The header and every slot of the segment, or of a copy.

*run* [*--reads* *auto*|*ordered*|*mixed*|*plain*] [*--quiet*] [*--report* [*--json*] [*--output* _FILE_]] _PROGRAM_
	Run a program under _libfastclock-preload.so_, which serves its
	*clock_gettime*, *gettimeofday* and *timespec_get*. Plain reads cost half of
	libc's, but can be compared only within a thread. Ordered reads
	keep libc's order at about its cost. *mixed* orders monotonic and
	boottime only. *auto*, the default, is *ordered* where the kernel's own calls
	are slow, and leaves them to libc elsewhere. A relative segment path is made absolute, and
	*ASAN_OPTIONS* lets sanitized programs load the library.

	If the program is static, written in Go, setuid or 32-bit, or clients are not
	fast, or *auto* leaves the calls alone, one line on standard error says so, and the program runs all the same.
	*--quiet* leaves that line out.

	*--report* counts the clock calls of the program's threads and children, until
	it ends. It then prints, on standard error or to _FILE_, the calls a second by
	clock, the share served fast, what it could not see, and what each *--reads*
	gives up and can save at most. A saving is an estimate: the calls, times what
	one saves in a short trial on this host. Counting slows each call, so do not
	time such a run. The program is then a child of *fastclockctl*, which hands on
	every signal but *SIGSTOP*.

*wait-sync* [*--width* _TIME_] [*--timeout* _TIME_]
	Wait until true time is known, and its interval is no wider than that. With
	no *--timeout* it waits for ever.

*help*
	Print the usage.

# OPTIONS

*--segment* _PATH_
	The segment; *FASTCLOCK_SEGMENT* by default, or else _/run/fastclock/clock_.

*--json*
	Print JSON; from *watch*, one object a line. Later releases only add fields.
	Times in nanoseconds need a parser with 64-bit integers.

*-h*, *--help*, *--version*
	Print the usage or the version.

# EXIT STATUS

0 on success, and 2 for wrong usage. 1 if *status* finds clients on the kernel's
clock, *check* finds the host unfit, *wait-sync* times out, or another command fails. *run* exits as its
program does, or with 125 to 127 as *env*(1) does.

# ENVIRONMENT

*NO_COLOR*
	Turns colour off on a terminal too.

*FASTCLOCK_PRELOAD_READS*
	What *--reads* sets, for use with *LD_PRELOAD*. An unknown word means
	*auto*.

# SEE ALSO

*fastclockd*(8), *fastclock*(3)
