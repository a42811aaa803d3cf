//go:build linux && (amd64 || arm64)

package fastclock

import "sync/atomic"

// How often a process on the kernel's clock looks for a segment, in nanoseconds.
const lookInterval = 200e6

// A looker finds the segment's file. Only the goroutine that has set isLooking uses shown.
type looker struct {
	isLooking  atomic.Bool
	lookedAt   atomic.Int64
	fileReason atomic.Value // a string: why the last look found no good file, or ""
	shown      [2]uint64
}

func (r *reader) lookIfDue() {
	now, lookedAt := r.machine.now(monotonic), r.lookedAt.Load()
	if lookedAt != 0 && now-lookedAt < lookInterval || r.isLooking.Swap(true) {
		return
	}
	defer r.isLooking.Store(false)
	r.lookedAt.Store(now)

	f, reason := r.machine.open()
	if f != nil {
		if r.gate.Load().standing == detached || f.identity() != r.shown {
			reason = r.changeOver(f)
		}
		f.close()
	}
	r.fileReason.Store(reason)
}

// changeOver does nothing if it is too soon; the next look then tries again.
func (r *reader) changeOver(f file) string {
	g := r.settled()
	if g.standing == following {
		// Other processes may still be reading the old segment's last slots.
		if h := g.segment.hold(r.machine, r.machine.now(monotonic)); h.state != released && h.state != damaged {
			return ""
		}
		r.change(g, leaving, g.segment, g.floors)
		g = r.settled()
	}
	if g.standing == following || !r.change(g, detached, &noSegment, g.floors) {
		return ""
	}
	s := f.show()
	if s == nil {
		return "no_resources"
	}
	r.shown = f.identity()
	r.change(r.gate.Load(), watching, s, g.floors)
	return ""
}
