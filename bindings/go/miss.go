//go:build linux && (amd64 || arm64)

package fastclock

// stateSum covers everything that could end a verdict that the kernel's time needs no holding.
func (r *reader) stateSum(grain grain) uint64 {
	g := r.gate.Load()
	sum, s := g.serial<<40+g.epochCycles+1, g.segment
	if grain == coarseGrain {
		return sum + s.tick.owner.Load()<<32 + uint64(s.tick.times[monotonic].Load())
	}
	return sum + s.ring[0].end.Load() + s.ring[1].end.Load() + uint64(s.floor.Load())
}

// verdictKey is what a full read caches when it ends with the kernel's own time. A later read that
// comes to the same key returns the kernel's time at once. A key lasts for at most 134 ms, so that
// the process goes on looking for a daemon.
func verdictKey(sum uint64, kernel int64) uint64 {
	return sum + uint64(kernel)>>27
}

func (r *reader) cacheVerdict(grain grain, c clock, sum uint64, kernel int64) {
	if key := verdictKey(sum, kernel); c <= realtime && r.cached[grain][c].Load() != key {
		r.cached[grain][c].Store(key)
	}
}

type reading struct {
	hold
	gate      *gate // under which the rest was read
	ns        int64
	fast      bool
	isKernels bool // nothing had to be done to the kernel's time
}

// fullRead looks for a segment if that is due, tells the time, and opens or closes the gate.
func (r *reader) fullRead(c clock) reading {
	// An open gate may only mean that the process has long been idle, so a miss goes on to look.
	if r.gate.Load().epochCycles != 0 {
		if result := r.readAndSetGate(c); result.fast {
			return result
		}
	}
	r.lookIfDue()
	r.tryToJoin()
	return r.readAndSetGate(c)
}

func (r *reader) readAndSetGate(c clock) reading {
	if !r.toldTime.Load() {
		r.toldTime.Store(true)
	}
	for {
		sum, g := r.stateSum(fine), r.settled()
		result := r.tellTime(g, c)
		var epochCycles uint64
		if result.fast {
			epochCycles = result.slot.cycles()
		}
		if !r.replace(g, func(old gate) gate { old.epochCycles = epochCycles; return old }) {
			continue
		}
		if result.isKernels && g.epochCycles == 0 {
			r.cacheVerdict(fine, c, sum, result.ns)
		}
		return result
	}
}

func (r *reader) tellTime(g *gate, c clock) reading {
	kernelMonotonic := r.machine.now(monotonic)
	kernel := kernelMonotonic
	if c != monotonic {
		kernel = r.machine.now(c)
	}
	result := reading{hold: hold{state: released, monotonic: kernelMonotonic}, gate: g}
	if g.standing == following {
		result.hold = g.segment.hold(r.machine, kernelMonotonic)
	}
	result.fast = result.state == live && result.monotonic >= g.floors[fine]
	result.monotonic = later(result.monotonic, g.floors[fine])
	result.isKernels = result.state == released && result.monotonic == kernelMonotonic
	result.ns = result.onClock(g.segment, c, kernelMonotonic, kernel)
	return result
}

func (r *reader) tickRead(c clock) (int64, bool) {
	g := r.gate.Load()
	if !g.tickIsOpen || !g.segment.isTicking() {
		return 0, false
	}
	return g.segment.tick.times[c].Load(), r.gate.Load() == g
}

func (r *reader) fullCoarseRead(c clock) int64 {
	r.fullRead(monotonic) // finds and joins
	for {
		sum, g, m := r.stateSum(coarseGrain), r.settled(), r.machine
		// The kernel first: a tick that we do not see below is later than these.
		kernelMonotonic, ns := m.coarseNow(monotonic), m.coarseNow(c)
		isTicking, tick := g.segment.isTicking(), int64(0)
		if g.standing == following {
			tick = g.segment.lastTick(m)
		}
		isTicking = isTicking && tick != 0
		least := later(tick, g.floors[coarseGrain])
		fromTick, fromKernel := isTicking && least == tick, !isTicking && least <= kernelMonotonic

		if fromTick {
			ns = g.segment.tick.times[c].Load()
		} else if !fromKernel {
			ns = least
			if c == realtime {
				offset, _ := m.realtimeOffset()
				ns += offset
			}
		}
		if !r.replace(g, func(old gate) gate { old.tickIsOpen = fromTick; return old }) {
			continue
		}
		if fromKernel {
			r.cacheVerdict(coarseGrain, c, sum, ns)
		}
		return ns
	}
}
