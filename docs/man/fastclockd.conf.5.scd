fastclockd.conf(5)

# NAME

fastclockd.conf - settings for fastclockd

# SYNOPSIS

_/etc/fastclock/fastclockd.conf_

# DESCRIPTION

The file is optional, and holds _Key_*=*_Value_ lines under *[Clock]*. Try it
with *fastclockd --check-config*, and apply it with *systemctl reload
fastclockd*.

Letter case, spaces, quotes round a value and line endings make no difference.
The text is UTF-8, or UTF-16 with a byte order mark. *#* or *;* starts a comment
anywhere. The last line for a key wins, and an empty value restores the default.
A file may be 64 KiB at most.

A time needs its unit: *ns*, *us*, *ms*, *s*, *min* or *h*, as in *1ms*, *1 ms*,
*1.5s* or *1min 30s*.

# KEYS

*CPU=*
	The CPU to run on. *auto*, the default, takes the first allowed one that is
	in neither *isolcpus* nor *nohz_full*. A number may name any CPU that the
	kernel allows, whatever affinity the daemon inherits. If the CPU goes offline
	or another task takes it, the daemon moves, and later returns to a named one.

*Counter=*
	*auto*, the default, uses the counter when it is the kernel's clocksource,
	or when the CPU calls it invariant and the kernel still offers it. *force*
	uses it although the kernel does not vouch for it. *off* sends every client
	to the kernel. No setting uses a counter that differs between cores, or
	follows a kernel whose clocksource is *jiffies*.

*Epoch=*
	The longest epoch, from *2ms* to *100ms*; *16ms* by default. An epoch is a
	power of two counter cycles, so it comes out between half of this and all of
	it. A shorter one follows the kernel's rate more closely, and costs more
	wake-ups.

*CoarseInterval=*
	How often to store the time for the coarse clocks, from *100us* to *100ms*.
	With *off*, the default, they read the kernel's coarse clock.

*History=*
	How long counter values stay convertible, at least; from *1s* to *1h*, and
	*1min* by default. It takes 48 bytes an epoch, for at most 1,048,576 epochs.
	A segment's history grows on reload, but never shrinks. Older values still
	convert after a change of the epoch's length, until their records are overwritten.

*MaxDrift=*
	How far the oscillator's rate can wander, from *1ppb* to *100000ppm*. Each end
	of true time's interval moves outwards this fast between two samples. Too low
	a value can give a wrong interval. *auto*, the default, is 15 ppm; or 100 ppm
	in a guest with no VMClock.

*SourceError=*
	The error that the time daemon's own figures leave out. It is added to any
	bound that is read from the kernel, and to the samples of ptp4l, of a hardware
	clock, and of a reference clock under chrony. With *off*, the default, true
	time is unknown under a source that states no error: a reference clock, KVM's
	or Hyper-V's clock, ntpd-rs or phc2sys; and ptp4l behind boundary clocks or
	with peer-to-peer delay.

*TimeSource=*
	Whom true time asks: *ptp4l*, *phc* for a cloud's hardware clock, *chrony*,
	*timesyncd*, or the *kernel*, where any other time daemon leaves its bound.
	*auto*, the default, asks all of the first four, and the kernel only if none
	answers. With *off*, the daemon asks nobody and opens no device for true time,
	which stays unknown.

*PtpSocket=*
	The path of ptp4l's read-only socket, its *uds_ro_address*. *auto*, the
	default, takes up to four from _/run/ptp4lro_, _/run/ptp/ptp4lro_ and
	_/run/timemaster_.

*PtpDomain=*
	ptp4l's *domainNumber*, from *0* to *255*. *auto*, the default, finds it.

*PhcDevice=*
	The path of a cloud's hardware clock: AWS's, KVM's or Hyper-V's. *auto*, the
	default, takes AWS's if it is there.

*GuestPauses=*
	With *auto*, the default, true time is unknown in a virtual machine unless an
	RTC, KVM's clock or PTP would show a pause. *never* vouches that the guest is
	never paused, migrated or restored.

# EXAMPLE

```
[Clock]
CPU=1
CoarseInterval=1ms
```

# SEE ALSO

*fastclockd*(8)
