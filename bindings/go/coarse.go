//go:build linux && (amd64 || arm64)

package fastclock

func (r *reader) tickRead(c clock) (int64, bool) {
	g := r.gate.Load()
	if !g.tickIsOpen || !g.segment.isTicking() {
		return 0, false
	}
	times := &g.segment.tick.times
	return times[c].Load(), r.lease.covers(times[realtime].Load()) && r.gate.Load() == g
}

func (r *reader) fullCoarseRead(c clock) int64 {
	r.fullRead(monotonic) // attaches and joins
	for {
		sum, g := r.stateSum(coarse), r.settled()
		// The kernel first: a tick that we do not see below is later than these.
		kernelMonotonic, ns := coarseNanos(monotonic), coarseNanos(c)
		floor := r.floor(g, coarse, kernelMonotonic)
		isTicking, tick := g.segment.isTicking(), int64(0)
		if g.followsSegment() {
			tick = g.segment.lastTick()
		}
		isTicking = isTicking && tick != 0
		least := later(tick, floor)
		fromTick, fromKernel := isTicking && least == tick, !isTicking && least <= kernelMonotonic

		if fromTick {
			ns = g.segment.tick.times[c].Load()
		} else if !fromKernel {
			ns = least
			if c == realtime {
				offset, _ := realtimeOffset()
				// A floor can be a whole lease ahead of the kernel, and realtime must not be taken there.
				ns = earlier(ns+offset, kernelNanos(realtime)+tickLead)
			}
		}
		mayOpen, taken := fromTick && g.mayOpen(), int64(0)
		if c == monotonic {
			taken = ns
		}
		if !r.renewLease(g, taken) || !r.replace(g, func(old gate) gate { old.tickIsOpen = mayOpen; return old }) {
			continue
		}
		if fromKernel {
			r.cacheFallback(coarse, c, sum, ns)
		}
		return ns
	}
}
