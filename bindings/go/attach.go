//go:build linux && (amd64 || arm64)

package fastclock

import "sync/atomic"

// How often a process on the kernel's clock tries the segment's path, in nanoseconds.
const attachInterval = 200e6

// An attacher finds the segment's file. Only the goroutine that has set isAttaching uses mapped.
type attacher struct {
	isAttaching atomic.Bool
	triedAt     atomic.Int64
	fileReason  atomic.Value // a string: why the last try found no good file, or ""
	mapped      [2]uint64
}

func (r *reader) attachIfDue() {
	now, triedAt := kernelNanos(monotonic), r.triedAt.Load()
	// The last try lies in the future if a restore has put this process's clock back.
	if triedAt != 0 && now-triedAt < attachInterval && triedAt-now < attachInterval || r.isAttaching.Swap(true) {
		return
	}
	defer r.isAttaching.Store(false)
	r.triedAt.Store(now)

	f, reason := openSegment()
	if f != nil {
		if r.gate.Load().state == detached || f.identity() != r.mapped {
			reason = r.changeOver(f)
		}
		f.close()
	}
	r.fileReason.Store(reason)
}

// changeOver does nothing if it is too soon; the next try then comes here again.
func (r *reader) changeOver(f *segmentFile) string {
	g := r.settled()
	if g.followsSegment() {
		// Other processes may still be reading the old segment's last slots.
		if c := g.segment.clamp(kernelNanos(monotonic)); c.state != unclamped && c.state != damaged {
			return ""
		}
		r.change(g, leaving, g.segment, g.floors)
		g = r.settled()
	}
	if g.followsSegment() || !r.change(g, detached, &noSegment, g.floors) {
		return ""
	}
	s := f.mapWindow()
	if s == nil {
		return "no_resources"
	}
	r.mapped = f.identity()
	r.change(r.gate.Load(), watching, s, g.floors)
	return ""
}
