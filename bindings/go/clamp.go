//go:build linux && (amd64 || arm64)

package fastclock

type clampState uint8

const (
	unclamped  clampState = iota // the kernel's time needs no clamping, until the ring changes
	live                         // a slot covers the counter
	beforeSlot                   // none does, but one is about to
	afterSlots                   // none is to come, and the kernel has yet to reach the last one's end
	damaged                      // the segment is further ahead of the kernel than it can be
)

// A clamp is the monotonic time when the inline read has missed.
type clamp struct {
	state     clampState
	monotonic int64
	slot      slot // the live slot, or the one to come
}

// clamp gives the live slot's time; or else the kernel's, which the caller has just read, kept
// between the end of the last slot and the start of the next.
//
// A goroutine can be paused between any two loads, so their order matters. A slot that we do not
// see starts after the kernel's time. The daemon raises the floor before it empties a slot. And
// whatever has ended by the counter's read has ended within this call.
func (s *segment) clamp(kernel int64) clamp {
	var slots [2]slot
	var whole [2]bool
	for i := range slots {
		slots[i], whole[i] = s.ring[i].load()
	}
	floor := s.floor.Load()
	counter := orderedCounter()

	var next *slot
	for i := range slots {
		switch slot := &slots[i]; {
		case !whole[i]:
		case counter >= slot.end || slot.isStale(counter, kernel):
			floor = later(floor, slot.at(slot.end))
		case next == nil || slot.begin < next.begin:
			next = slot
		}
	}

	cl := clamp{state: unclamped, monotonic: later(kernel, floor)}
	switch {
	case next != nil && counter >= next.begin:
		cl = clamp{live, next.at(counter), *next}
	case next != nil:
		cl = clamp{beforeSlot, earlier(cl.monotonic, next.bases[monotonic]), *next}
	case floor > kernel:
		cl.state = afterSlots
	}
	if isTooFarAhead(cl.monotonic, kernel) {
		return clamp{state: damaged, monotonic: kernel}
	}
	return cl
}

// The second read of the kernel's clock is for a goroutine that was paused after the first.
func isTooFarAhead(ns, kernel int64) bool {
	return ns-kernel > furthestAhead && ns-kernelNanos(monotonic) > furthestAhead
}

// onClock carries the clamped time over to c, whose kernel time was read after monotonic's.
func (cl *clamp) onClock(s *segment, c clock, kernelMonotonic, kernel int64) int64 {
	switch {
	case c == monotonic:
		return cl.monotonic
	case cl.state == live || cl.state == beforeSlot:
		return cl.monotonic + cl.slot.bases[c] - cl.slot.bases[monotonic]
	case cl.monotonic == kernelMonotonic:
		return kernel
	}
	// The daemon may have missed a step. After one back, its offset no longer applies; after one
	// forward, the kernel's time is the later of the two.
	offset := s.offsets[c].Load()
	if kernelMonotonic+offset-kernel > offsetSlack {
		return kernel
	}
	return later(kernel, cl.monotonic+offset)
}

// lastTick returns 0 if there is none, or it is further ahead than it can be.
func (s *segment) lastTick() int64 {
	if tick := s.tick.times[monotonic].Load(); tick > 0 && tick-kernelNanos(monotonic) <= furthestAhead {
		return tick
	}
	return 0
}
