//go:build linux && (amd64 || arm64) && !fastclock_simulation

package fastclock

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"syscall"
	"unsafe"
)

// Only the goroutine that is attaching uses these.
var (
	settledPath *string
	window      []byte // never unmapped: another goroutine may be reading it
)

// A program that its file makes privileged does not take the path from its caller. This is settled
// at start, since a program that changes its user later can no longer read its own auxiliary vector.
var distrustsCaller = hasPathFromCaller() && isSecureExecution()

func hasPathFromCaller() bool {
	_, isSet := os.LookupEnv("FASTCLOCK_SEGMENT")
	return isSet
}

// isSecureExecution is the kernel's AT_SECURE, which covers setuid, setgid and file capabilities.
func isSecureExecution() bool {
	const atSecure, wordBytes = 23, 8
	vector, err := os.ReadFile("/proc/self/auxv")
	if os.IsNotExist(err) {
		return os.Getuid() != os.Geteuid() || os.Getgid() != os.Getegid()
	}
	for ; len(vector) >= 2*wordBytes; vector = vector[2*wordBytes:] {
		if binary.LittleEndian.Uint64(vector) == atSecure {
			return binary.LittleEndian.Uint64(vector[wordBytes:]) != 0
		}
	}
	return true // the kernel closes that file to most such programs
}

// segmentPath is read once.
func segmentPath() string {
	if settledPath == nil {
		path, isSet := os.LookupEnv("FASTCLOCK_SEGMENT")
		if !isSet || distrustsCaller {
			path = "/run/fastclock/clock"
		}
		settledPath = &path
	}
	return *settledPath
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

type segmentFile struct {
	descriptor int
	info       syscall.Stat_t
}

// openSegment gives the file at the segment's path, or the reason why there is no good one.
func openSegment() (*segmentFile, string) {
	if segmentPath() == "" {
		return nil, "disabled"
	}
	// O_NONBLOCK: opening a FIFO would otherwise wait for a writer.
	const flags = syscall.O_RDONLY | syscall.O_CLOEXEC | syscall.O_NONBLOCK | syscall.O_NOCTTY
	descriptor, err := syscall.Open(segmentPath(), flags, 0)
	if err != nil {
		return nil, reasonFor(err)
	}
	f := &segmentFile{descriptor: descriptor}
	if reason := f.check(); reason != "" {
		f.close()
		return nil, reason
	}
	return f, ""
}

// hasFolder reports whether the folder of the segment's path may be there. It opens the folder, so that
// a filter which allows the first look allows this too.
func hasFolder() bool {
	descriptor, err := syscall.Open(filepath.Dir(segmentPath()), syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err == nil {
		_ = syscall.Close(descriptor)
	}
	return err != syscall.ENOENT && err != syscall.ENOTDIR
}

func (f *segmentFile) check() string {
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

func (f *segmentFile) identity() [2]uint64 { return [2]uint64{f.info.Dev, f.info.Ino} }

func (f *segmentFile) close() { _ = syscall.Close(f.descriptor) }

// mapWindow maps the first page over that of any earlier file, which releases that file. It gives nil
// on failure.
func (f *segmentFile) mapWindow() *segment {
	if window == nil {
		page, err := syscall.Mmap(-1, 0, pageBytes, syscall.PROT_READ, syscall.MAP_PRIVATE|syscall.MAP_ANON)
		if err != nil {
			return nil
		}
		window = page
	}
	if !mapOver(syscall.MAP_SHARED, f.descriptor) {
		mapOver(syscall.MAP_PRIVATE|syscall.MAP_ANON, -1) // a failure may have left a hole
		return nil
	}
	return (*segment)(unsafe.Pointer(&window[0]))
}

func mapOver(flags uintptr, descriptor int) bool {
	_, _, errno := syscall.Syscall6(syscall.SYS_MMAP, uintptr(unsafe.Pointer(&window[0])), pageBytes,
		syscall.PROT_READ, flags|syscall.MAP_FIXED, uintptr(descriptor), 0)
	return errno == 0
}
