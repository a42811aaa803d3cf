//go:build linux && (amd64 || arm64) && !fastclock_simulation

package fastclock

// All that the reader needs of the machine is here and in file_linux.go. With the build tag
// fastclock_simulation, the tests supply their own.

import (
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// Words that the daemon writes.
type (
	sharedUint64 = atomic.Uint64
	sharedInt64  = atomic.Int64
	sharedUint32 = atomic.Uint32
	sharedInt32  = atomic.Int32
)

func counter() uint64

func orderedCounter() uint64

// The runtime's CLOCK_MONOTONIC. Package time gives only differences of it.
//
//go:linkname nanotime runtime.nanotime
func nanotime() int64

// The runtime's two clocks. Unlike time.Now, this is never a test's fake clock.
//
//go:linkname runtimeNow time.now
func runtimeNow() (seconds int64, nanos int32, monotonic int64)

func kernelSpan() Span {
	seconds, nanos, steady := runtimeNow()
	return Span{seconds*int64(time.Second) + int64(nanos), steady}
}

func kernelNanos(c clock) int64 {
	switch c {
	case monotonic:
		return nanotime()
	case realtime:
		return kernelSpan().realtime
	case boottime:
		return systemCallNanos(clockBoottime)
	}
	return systemCallNanos(clockTAI)
}

const (
	clockMonotonicRaw    = 4
	clockRealtimeCoarse  = 5
	clockMonotonicCoarse = 6
	clockBoottime        = 7
	clockTAI             = 11
)

func systemCallNanos(id uintptr) int64 {
	var now syscall.Timespec
	_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, id, uintptr(unsafe.Pointer(&now)), 0)
	return now.Nano()
}

// coarseNanos is what the coarse clocks give with no tick. The kernel's own would take a system
// call, which costs more than its fine ones.
func coarseNanos(c clock) int64 { return kernelNanos(c) }

func rawNanos() int64 { return systemCallNanos(clockMonotonicRaw) }

// realtimeOffset is realtime minus monotonic, to the nanosecond: within one jiffy the kernel's
// coarse clocks stand still.
func realtimeOffset() (offset int64, ok bool) {
	for attempt := 0; attempt < 4 && !ok; attempt++ {
		before := systemCallNanos(clockMonotonicCoarse)
		offset = systemCallNanos(clockRealtimeCoarse) - before
		ok = systemCallNanos(clockMonotonicCoarse) == before
	}
	return offset, ok
}
