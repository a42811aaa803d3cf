//go:build linux && (amd64 || arm64)

package fastclock

// Room for the error in an offset that is sampled, not exact.
const offsetSlack = 2000

func (r *reader) tryToJoin() {
	g := r.settled()
	if boot := g.segment.boot.Load(); g.state == watching && timeAgrees(g.segment) && disagreeingClock(g.segment) == clocks {
		r.lease.joinedBoot.Store(boot)
		r.change(g, joining, g.segment, g.floors)
	}
}

// timeAgrees reports whether the daemon publishes, by slot or by tick, roughly the kernel's time.
func timeAgrees(s *segment) bool {
	before := kernelNanos(monotonic)
	var published, tolerance int64
	if c := s.clamp(before); c.state == live {
		published, tolerance = c.monotonic, c.slot.length()/2
	} else if s.isTicking() {
		published, tolerance = s.tick.times[monotonic].Load(), s.tick.interval.Load()
	} else {
		return false
	}
	return before-published <= tolerance && published-kernelNanos(monotonic) <= tolerance
}

// disagreeingClock gives the first clock whose offset in the segment is not this process's, or clocks
// if there is none. The offsets differ under another boot, and in a time namespace.
func disagreeingClock(s *segment) clock {
	if offset, ok := realtimeOffset(); !ok || offset != s.offsets[realtime].Load() {
		return realtime
	}
	for c := realtime; c < clocks; c++ {
		before := kernelNanos(monotonic)
		implied := kernelNanos(c) - s.offsets[c].Load()
		if before-implied > offsetSlack || implied-kernelNanos(monotonic) > offsetSlack {
			return c
		}
	}
	return clocks
}
