//go:build linux && (amd64 || arm64)

package fastclock

import (
	"os"
	"syscall"
	"time"
	"unsafe"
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

func standardNanos(c clock) int64 {
	if c == monotonic {
		return nanotime()
	}
	seconds, nanos, _ := runtimeNow()
	return seconds*int64(time.Second) + int64(nanos)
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

// linux is the real machine. Only the goroutine that is looking uses its fields.
type linux struct {
	path *string
	page []byte // never unmapped: another goroutine may be reading it
}

func (*linux) counter() uint64 { return orderedCounter() }

func (*linux) now(c clock) int64 {
	switch c {
	case boottime:
		return systemCallNanos(clockBoottime)
	case tai:
		return systemCallNanos(clockTAI)
	}
	return standardNanos(c)
}

// The kernel's coarse clocks would take a system call, which costs more than its fine ones.
func (*linux) coarseNow(c clock) int64 { return standardNanos(c) }

// Within one tick the coarse clocks stand still.
func (*linux) realtimeOffset() (offset int64, ok bool) {
	for attempt := 0; attempt < 4 && !ok; attempt++ {
		before := systemCallNanos(clockMonotonicCoarse)
		offset = systemCallNanos(clockRealtimeCoarse) - before
		ok = systemCallNanos(clockMonotonicCoarse) == before
	}
	return offset, ok
}

// segmentPath is read once. A setuid program does not take it from its caller.
func (m *linux) segmentPath() string {
	if m.path == nil {
		path, isSet := os.LookupEnv("FASTCLOCK_SEGMENT")
		if !isSet || os.Getuid() != os.Geteuid() || os.Getgid() != os.Getegid() {
			path = "/run/fastclock/clock"
		}
		m.path = &path
	}
	return *m.path
}

func reasonFor(err error) string {
	switch err {
	case syscall.ENOENT, syscall.ENOTDIR:
		return "segment_missing"
	case syscall.ENXIO:
		return "segment_not_a_file"
	case syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.EAGAIN:
		return "no_resources"
	}
	return "segment_unreadable"
}

type linuxFile struct {
	machine    *linux
	descriptor int
	info       syscall.Stat_t
}

func (m *linux) open() (file, string) {
	if m.segmentPath() == "" {
		return nil, "disabled"
	}
	// O_NONBLOCK: opening a FIFO would otherwise wait for a writer.
	const flags = syscall.O_RDONLY | syscall.O_CLOEXEC | syscall.O_NONBLOCK | syscall.O_NOCTTY
	descriptor, err := syscall.Open(m.segmentPath(), flags, 0)
	if err != nil {
		return nil, reasonFor(err)
	}
	f := &linuxFile{machine: m, descriptor: descriptor}
	if reason := f.check(); reason != "" {
		f.close()
		return nil, reason
	}
	return f, ""
}

func (f *linuxFile) check() string {
	if err := syscall.Fstat(f.descriptor, &f.info); err != nil {
		return reasonFor(err)
	}
	if f.info.Mode&syscall.S_IFMT != syscall.S_IFREG {
		return "segment_not_a_file"
	}
	if f.info.Mode&(syscall.S_IWGRP|syscall.S_IWOTH) != 0 {
		return "segment_writable"
	}
	var head segment
	if _, err := syscall.Read(f.descriptor, unsafe.Slice((*byte)(unsafe.Pointer(&head)), unsafe.Sizeof(head))); err != nil {
		return reasonFor(err)
	}
	return head.check(f.info.Size)
}

func (f *linuxFile) identity() [2]uint64 { return [2]uint64{f.info.Dev, f.info.Ino} }

func (f *linuxFile) close() { _ = syscall.Close(f.descriptor) }

// Mapping the new file over the old one releases that.
func (f *linuxFile) show() *segment {
	m := f.machine
	if m.page == nil {
		page, err := syscall.Mmap(-1, 0, pageBytes, syscall.PROT_READ, syscall.MAP_PRIVATE|syscall.MAP_ANON)
		if err != nil {
			return nil
		}
		m.page = page
	}
	if !m.mapOver(syscall.MAP_SHARED, f.descriptor) {
		m.mapOver(syscall.MAP_PRIVATE|syscall.MAP_ANON, -1) // a failure may have left a hole
		return nil
	}
	return (*segment)(unsafe.Pointer(&m.page[0]))
}

func (m *linux) mapOver(flags uintptr, descriptor int) bool {
	_, _, errno := syscall.Syscall6(syscall.SYS_MMAP, uintptr(unsafe.Pointer(&m.page[0])), pageBytes,
		syscall.PROT_READ, flags|syscall.MAP_FIXED, uintptr(descriptor), 0)
	return errno == 0
}
