//go:build linux && (amd64 || arm64) && fastclock_simulation

package fastclock

import "unsafe"

// The machine of one conformance vector, in place of system_linux.go and file_linux.go. The package's
// own fast path runs on it unchanged.
type simulatedMachine struct {
	*vector
	window      segment
	windowFile  uint64
	kernelReads int
	plainReads  int // of the counter

	// The reader is interrupted just before its step of this number, counting from 1. A step is a
	// load from the segment, or a read of the counter or of a clock.
	stepsLeft int
	interrupt func()
}

var machine simulatedMachine

func step() {
	if machine.stepsLeft--; machine.stepsLeft == 0 {
		machine.interrupt()
	}
}

// show makes the machine that of v.
func (m *simulatedMachine) show(v *vector) {
	m.vector = v
	page := v.Segment
	if m.windowFile != v.File {
		page = v.Deleted
	}
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&m.window)), unsafe.Sizeof(m.window)), page)
}

type shared[T any] struct{ value T }

func (s *shared[T]) Load() T {
	step()
	return s.value
}

type (
	sharedUint64 = shared[uint64]
	sharedInt64  = shared[int64]
	sharedUint32 = shared[uint32]
	sharedInt32  = shared[int32]
)

func counter() uint64 {
	machine.plainReads++
	return orderedCounter()
}

func orderedCounter() uint64 {
	step()
	return machine.Counter
}

func readKernel(index clock) int64 {
	step()
	machine.kernelReads++
	return machine.Kernel[index]
}

func kernelNanos(c clock) int64 { return readKernel(c) }
func coarseNanos(c clock) int64 { return readKernel(clocks + c) }
func rawNanos() int64           { return readKernel(clocks + 2) }

func kernelSpan() Span { return Span{readKernel(realtime), readKernel(monotonic)} }

func hasFolder() bool { return true }

func realtimeOffset() (int64, bool) {
	step()
	return machine.Kernel[clocks+realtime] - machine.Kernel[clocks+monotonic], true
}

type segmentFile struct{ number uint64 }

func openSegment() (*segmentFile, string) {
	if machine.File == 0 {
		return nil, "segment_missing"
	}
	return &segmentFile{machine.File}, ""
}

func (f *segmentFile) identity() [2]uint64 { return [2]uint64{f.number} }

func (f *segmentFile) close() {}

func (f *segmentFile) mapWindow() *segment {
	machine.windowFile = f.number
	machine.show(machine.vector)
	return &machine.window
}
