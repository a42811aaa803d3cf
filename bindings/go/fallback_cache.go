//go:build linux && (amd64 || arm64)

package fastclock

// stateSum covers everything that decides whether the kernel's time can be returned as it is.
func (r *reader) stateSum(resolution resolution) uint64 {
	g := r.gate.Load()
	sum, s := g.serial<<40+g.epochCycles+1, g.segment
	if resolution == coarse {
		return sum + s.tick.owner.Load()<<32 + uint64(s.tick.times[monotonic].Load())
	}
	return sum + s.ring[0].end.Load() + s.ring[1].end.Load() + uint64(s.floor.Load())
}

// fallbackKey is what a full read caches when it ends with the kernel's own time. A later read that
// comes to the same key returns the kernel's time at once. A key lasts for at most 134 ms, so that
// the process goes on trying to attach.
func fallbackKey(sum uint64, kernel int64) uint64 {
	return sum + uint64(kernel)>>27
}

func (r *reader) cacheFallback(resolution resolution, c clock, sum uint64, kernel int64) {
	if key := fallbackKey(sum, kernel); r.cached[resolution][c].Load() != key {
		r.cached[resolution][c].Store(key)
	}
}
