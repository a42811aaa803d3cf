// The soak's Go reader. For each byte of input it writes its ordered time, and whether it is fast.
package main

import (
	"encoding/binary"
	"os"

	fastclock "git.example.com/fastclock.git/bindings/go"
)

func main() {
	var answer [9]byte
	for {
		if _, err := os.Stdin.Read(answer[:1]); err != nil {
			return
		}
		binary.LittleEndian.PutUint64(answer[:], uint64(fastclock.MonotonicOrderedNanos()))
		answer[8] = 0
		if fastclock.IsFast() {
			answer[8] = 1
		}
		if _, err := os.Stdout.Write(answer[:]); err != nil {
			return
		}
	}
}
