// A program for CRIU to checkpoint and restore, as ../restored.c is.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
	"unsafe"

	fastclock "git.example.com/fastclock.git/bindings/go"
)

func systemCallNanos() int64 {
	const clockMonotonic = 1
	var now syscall.Timespec
	_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clockMonotonic, uintptr(unsafe.Pointer(&now)), 0)
	return now.Nano()
}

func later(a, b int64) int64 {
	if a > b {
		return a
	}
	return b
}

func main() {
	if len(os.Args) > 1 { // for ../in_container.sh
		fmt.Println(fastclock.ReadStatus().Reason)
		return
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	var last, back, furthest, off, longestOff int64
	for rightAt := systemCallNanos(); len(stop) == 0; time.Sleep(5 * time.Millisecond) {
		before, ns, after := systemCallNanos(), fastclock.MonotonicNanos(), systemCallNanos()
		if off = later(later(before-ns, ns-after), 0); off < 1e6 {
			rightAt = after
		}
		longestOff, furthest, back = later(longestOff, before-rightAt), later(furthest, off), later(back, last-ns)
		last = ns
	}
	fmt.Printf(`{"back_ns": %d, "furthest_ns": %d, "longest_off_ns": %d, "last_off_ns": %d}`+"\n",
		back, furthest, longestOff, off)
}
