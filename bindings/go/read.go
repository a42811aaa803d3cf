//go:build linux && (amd64 || arm64)

package fastclock

import "time"

var process = newReader()

// RealtimeNanos returns nanoseconds since 1970, from a plain read. Unlike time.Now's, they can be a
// little earlier than a time that another goroutine has just handed over.
func RealtimeNanos() int64 {
	if g := process.gate.Load(); g.epochCycles != 0 {
		now := counter()
		at := g.slotAt(now)
		if ns, ok := at.read(now, realtime); ok && at.isLeased() && process.gate.Load() == g {
			return ns
		}
	}
	return missed(realtime)
}

// RealtimeOrderedNanos returns nanoseconds since 1970, not earlier than the code before it.
func RealtimeOrderedNanos() int64 {
	return ordered(realtime)
}

// MonotonicPlainNanos returns CLOCK_MONOTONIC, from a plain read. It does not wait for work that is
// waiting for memory, so a short duration from it can be far too small.
func MonotonicPlainNanos() int64 {
	if g := process.gate.Load(); g.epochCycles != 0 {
		now := counter()
		at := g.slotAt(now)
		if ns, ok := at.read(now, monotonic); ok && at.isLeased() && process.gate.Load() == g {
			return ns
		}
	}
	return missed(monotonic)
}

// MonotonicNanos returns CLOCK_MONOTONIC, not earlier than the code before it. It never goes
// back, across goroutines or across processes that are fast.
func MonotonicNanos() int64 {
	return ordered(monotonic)
}

// MonotonicOrderedNanos is [MonotonicNanos].
func MonotonicOrderedNanos() int64 {
	return ordered(monotonic)
}

// TAINanos returns CLOCK_TAI, from a plain read. It equals realtime until a time daemon has told the
// kernel their difference.
func TAINanos() int64 { return plain(tai) }

// TAIOrderedNanos returns CLOCK_TAI, not earlier than the code before it.
func TAIOrderedNanos() int64 { return ordered(tai) }

// BoottimeNanos returns CLOCK_BOOTTIME, which also counts the time in suspend, not earlier than the
// code before it.
func BoottimeNanos() int64 { return ordered(boottime) }

// BoottimeOrderedNanos is [BoottimeNanos].
func BoottimeOrderedNanos() int64 { return ordered(boottime) }

// BoottimePlainNanos returns CLOCK_BOOTTIME, from a plain read.
func BoottimePlainNanos() int64 { return plain(boottime) }

// RealtimeCoarseNanos returns a recent time, in nanoseconds since 1970: the daemon's coarse time if
// CoarseInterval= is set. Go cannot reach the kernel's coarse clock cheaply, so without that
// this is the standard clock, and costs more than [RealtimeNanos].
func RealtimeCoarseNanos() int64 {
	return readCoarse(realtime)
}

// MonotonicCoarseNanos returns a recent monotonic time, as [RealtimeCoarseNanos] does.
func MonotonicCoarseNanos() int64 {
	return readCoarse(monotonic)
}

// IsFast reports whether a read now would come from the counter.
func IsFast() bool {
	MonotonicPlainNanos()
	return process.gate.Load().epochCycles != 0
}

// ReadStatus says which source this process reads, and why.
func ReadStatus() Status {
	return process.status()
}

// The change of serial stops a read under way from opening the gate again.
func closeFastPath() {
	for g := process.gate.Load(); !process.change(g, g.state, g.segment, g.floors); {
		g = process.gate.Load()
	}
}

// The two clocks that are read most have copies of this, since Go will not inline it.
func plain(c clock) int64 {
	if g := process.gate.Load(); g.epochCycles != 0 {
		now := counter()
		at := g.slotAt(now)
		if ns, ok := at.read(now, c); ok && at.isLeased() && process.gate.Load() == g {
			return ns
		}
	}
	return missed(c)
}

func ordered(c clock) int64 {
	if g := process.gate.Load(); g.epochCycles != 0 {
		now := orderedCounter()
		at := g.slotAt(now)
		if ns, ok := at.read(now, c); ok && at.isLeased() && process.gate.Load() == g {
			return ns
		}
	}
	return missed(c)
}

func startSpan() Span {
	if g := process.gate.Load(); g.epochCycles != 0 {
		now := orderedCounter()
		at := g.slotAt(now)
		if span, ok := at.readSpan(now); ok && at.isLeased() && process.gate.Load() == g {
			return span
		}
	}
	return missedSpan()
}

// This has its own copy of startSpan's read, to spare a call.
func (s *Span) lap() time.Duration {
	if g := process.gate.Load(); g.epochCycles != 0 {
		now := orderedCounter()
		at := g.slotAt(now)
		if span, ok := at.readSpan(now); ok && at.isLeased() && process.gate.Load() == g {
			return s.restart(span)
		}
	}
	return s.restart(missedSpan())
}

// The runtime reads both clocks whenever it is asked for the wall clock, so one call gives a span.
func missedSpan() Span {
	cachedWall, cachedSteady := process.cached[fine][realtime].Load(), process.cached[fine][monotonic].Load()
	span := kernelSpan()
	if sum := process.stateSum(fine); testClock.Load() == nil &&
		fallbackKey(sum, span.realtime) == cachedWall && fallbackKey(sum, span.monotonic) == cachedSteady {
		return span
	}
	return Span{missed(realtime), missed(monotonic)}
}

// With no daemon every read comes this way, so it tries the cache before a full read.
func missed(c clock) int64 {
	if test := testClock.Load(); test != nil {
		return test.nanos(c == realtime || c == tai)
	}
	cached := process.cached[fine][c].Load()
	if ns := kernelNanos(c); fallbackKey(process.stateSum(fine), ns) == cached {
		return ns
	}
	return process.fullRead(c).ns
}

func readCoarse(c clock) int64 {
	if ns, ok := process.tickRead(c); ok {
		return ns
	}
	if test := testClock.Load(); test != nil {
		return test.nanos(c == realtime)
	}
	cached := process.cached[coarse][c].Load()
	if ns := coarseNanos(c); fallbackKey(process.stateSum(coarse), ns) == cached {
		return ns
	}
	return process.fullCoarseRead(c)
}
