//go:build linux && (amd64 || arm64)

package fastclock

type reading struct {
	clamp
	gate      *gate // as it was while the rest was read
	ns        int64
	fast      bool
	isKernels bool // nothing had to be done to the kernel's time
}

// fullRead attaches if that is due, reads the time, and opens or closes the gate.
func (r *reader) fullRead(c clock) reading {
	// Most misses with the gate open are passing ones, and need no system call. But the gate also
	// stays open while a process is idle, and meanwhile the file may have been replaced.
	if r.gate.Load().epochCycles != 0 {
		if result := r.readAndSetGate(c); result.fast {
			return result
		}
	}
	r.attachIfDue()
	r.tryToJoin()
	return r.readAndSetGate(c)
}

func (r *reader) readAndSetGate(c clock) reading {
	if !r.hasReturnedTime.Load() {
		r.hasReturnedTime.Store(true)
	}
	for {
		sum, g := r.stateSum(fine), r.settled()
		result := r.timeInState(g, c)
		var epochCycles uint64
		if result.fast {
			epochCycles = result.slot.cycles()
		}
		if !r.renewLease(g, result.monotonic) || !r.replace(g, func(old gate) gate { old.epochCycles = epochCycles; return old }) {
			continue
		}
		if result.isKernels && g.epochCycles == 0 {
			r.cacheFallback(fine, c, sum, result.ns)
		}
		return result
	}
}

func (r *reader) timeInState(g *gate, c clock) reading {
	kernelMonotonic := kernelNanos(monotonic)
	kernel := kernelMonotonic
	if c != monotonic {
		kernel = kernelNanos(c)
	}
	result := reading{clamp: clamp{state: unclamped, monotonic: kernelMonotonic}, gate: g}
	floor := r.floor(g, fine, kernelMonotonic)
	if g.followsSegment() {
		result.clamp = g.segment.clamp(kernelMonotonic)
	}
	result.fast = g.mayOpen() && result.state == live && result.monotonic >= floor
	result.monotonic = later(result.monotonic, floor)
	result.isKernels = result.state == unclamped && result.monotonic == kernelMonotonic
	result.ns = kernel
	// After a restore the segment may be another boot's, so ask the kernel.
	if c == monotonic || r.lease.isOfJoinedBoot(g.segment) {
		result.ns = result.onClock(g.segment, c, kernelMonotonic, kernel)
	}
	return result
}
