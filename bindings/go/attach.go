//go:build linux && (amd64 || arm64)

package fastclock

import (
	"sync"
	"sync/atomic"
)

// In nanoseconds.
const (
	// How often a process on the kernel's clock tries the segment's path.
	attachInterval = 200e6
	// A daemon that has been silent for this long may have a successor on another file.
	desertedAfter = 1e9
)

// An attacher finds the segment's file. Only the goroutine that holds attaching uses mapped.
type attacher struct {
	attaching      sync.Mutex
	noRetry        atomic.Bool // no file may be opened any more
	isNotInstalled atomic.Bool // only Attach looks for the segment
	triedAt        atomic.Int64
	fileReason     atomic.Value // a string: why the last try found no good file, or ""
	mapped         [2]uint64
}

func attach(isLast bool) {
	process.attaching.Lock()
	defer process.attaching.Unlock()
	if isLast {
		process.noRetry.Store(true)
	}
	process.look()
}

// Either time can be the later, since a restore can put this process's clock back.
func areWithin(a, b, distance int64) bool { return a-b < distance && b-a < distance }

// isDeserted reports whether no daemon keeps the segment up, which also holds where there is none. The
// heartbeat must be old by both clocks, since a time namespace moves monotonic, and a step moves realtime.
func (s *segment) isDeserted() bool {
	heartbeat := s.report.heartbeat.Load()
	return s.report.pid.Load() == 0 || !areWithin(heartbeat, kernelNanos(monotonic), desertedAfter) &&
		!areWithin(heartbeat+s.offsets[realtime].Load(), kernelNanos(realtime), desertedAfter)
}

// A program's filter may kill it for an open, so a read makes none that could not help.
func (r *reader) attachIfDue() {
	triedAt := r.triedAt.Load()
	if r.isNotInstalled.Load() || triedAt != 0 && areWithin(triedAt, kernelNanos(monotonic), attachInterval) ||
		!r.gate.Load().segment.isDeserted() || !r.attaching.TryLock() {
		return
	}
	defer r.attaching.Unlock()
	if !r.noRetry.Load() {
		r.look()
	}
}

// Call it with the lock.
func (r *reader) look() {
	f, reason := openSegment()
	// The packages make the segment's folder at boot. So if it has been missing from the first try on,
	// fastclock is not installed, and no daemon is going to come.
	if r.triedAt.Swap(kernelNanos(monotonic)) == 0 || r.isNotInstalled.Load() {
		r.isNotInstalled.Store(reason == "segment_missing" && !hasFolder())
	}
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
