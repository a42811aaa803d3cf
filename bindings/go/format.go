package fastclock

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"
)

// A Formatter writes times as RFC 3339 text, such as 2027-01-01T00:00:00.000000000Z. The zero value
// gives UTC and nine digits. Any number of goroutines can share one.
type Formatter struct {
	cutDigits int
	zone      *time.Location // nil for UTC
}

// NewFormatter returns one that writes 0, 3, 6 or 9 digits after the second, in that zone, such as
// [time.UTC], [time.Local] or one from [time.FixedZone].
func NewFormatter(digits int, zone *time.Location) (Formatter, error) {
	if digits < 0 || digits > 9 || digits%3 != 0 {
		return Formatter{}, fmt.Errorf("fastclock: the digits must be 0, 3, 6 or 9, not %d", digits)
	}
	if zone == nil {
		return Formatter{}, errors.New("fastclock: the zone is nil")
	}
	if _, offset := time.Unix(0, 0).In(zone).Zone(); offset <= -daySeconds || offset >= daySeconds {
		return Formatter{}, errors.New("fastclock: the offset from UTC must be less than 24 hours")
	}
	if zone == time.UTC {
		zone = nil
	}
	return Formatter{9 - digits, zone}, nil
}

const daySeconds = 86400

// Format returns the text of that many nanoseconds since 1970.
func (f Formatter) Format(realtimeNanos int64) string {
	var text [40]byte
	return string(f.Append(text[:0], realtimeNanos))
}

// Append appends the text of that many nanoseconds since 1970. It allocates only if dst has no room for
// 35 bytes.
//
// Digits beyond those wanted are cut off, not rounded. An offset of zero is written as Z. RFC 3339 has
// no seconds in an offset, so a zone that had some is written with its whole minutes, and the text still
// names the right instant.
func (f Formatter) Append(dst []byte, realtimeNanos int64) []byte {
	second, fraction := realtimeNanos/1e9, realtimeNanos%1e9
	if fraction < 0 {
		second, fraction = second-1, fraction+1e9
	}
	minutes := 0
	if f.zone != nil {
		_, minutes = time.Unix(second, 0).In(f.zone).Zone()
		minutes /= 60
	}

	dst = appendLocalTime(dst, second+int64(minutes)*60, uint32(fraction))
	dst = dst[:len(dst)-f.cutDigits-f.cutDigits/9] // with no digits, the point goes too
	return appendZone(dst, minutes, true)
}

// AppendFormat gives exactly the bytes of t.AppendFormat(dst, layout), and is faster for these layouts:
// [time.RFC3339], [time.RFC3339Nano], RFC 3339 with 3, 6 or 9 fixed digits, and zap's ISO 8601.
func AppendFormat(dst []byte, t time.Time, layout string) []byte {
	cut, second := cutOf(layout), t.Unix()
	if cut < 0 || second < minSecond || second > maxSecond {
		return t.AppendFormat(dst, layout)
	}
	_, offset := t.Zone()
	if offset%60 != 0 || offset <= -daySeconds || offset >= daySeconds {
		return t.AppendFormat(dst, layout)
	}

	dst = appendLocalTime(dst, second+int64(offset), uint32(t.Nanosecond()))
	dst = dst[:len(dst)-cut]
	if layout == time.RFC3339Nano && dst[len(dst)-1] == '0' {
		dst = bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte{'.'})
	}
	return appendZone(dst, offset/60, layout != iso8601)
}

const (
	iso8601 = "2006-01-02T15:04:05.000Z0700"
	// The seconds that 64 bits of nanoseconds can hold.
	minSecond, maxSecond = math.MinInt64 / 1_000_000_000, math.MaxInt64 / 1_000_000_000
)

// cutOf says how many bytes of the point and its nine digits a layout leaves out; -1 if it is not ours.
func cutOf(layout string) int {
	switch layout {
	case time.RFC3339:
		return 10
	case iso8601, "2006-01-02T15:04:05.000Z07:00":
		return 6
	case "2006-01-02T15:04:05.000000Z07:00":
		return 3
	case time.RFC3339Nano, "2006-01-02T15:04:05.000000000Z07:00":
		return 0
	}
	return -1
}

// appendLocalTime appends a local second and all nine digits, such as 2027-01-01T00:00:00.000000000.
func appendLocalTime(dst []byte, second int64, nanos uint32) []byte {
	version, kept := lastSecond.version.Load(), &lastSecond.words
	date, day, rest := kept[0].Load(), kept[1].Load(), kept[2].Load()
	if lastSecond.second.Load() != second || lastSecond.version.Load() != version&^1 || date == 0 {
		date, day, rest = wordsOfSecond(second)
	}

	high, low := nanos/1e5, nanos%1e5
	dst = append(dst, make([]byte, 29)...)
	text := dst[len(dst)-29:]
	binary.LittleEndian.PutUint64(text, date)
	binary.LittleEndian.PutUint64(text[8:], day)
	binary.LittleEndian.PutUint64(text[16:], rest|pair(high/100)<<32|pair(high%100)<<48)
	binary.LittleEndian.PutUint32(text[24:], uint32(pair(low/1000)|pair(low/10%100)<<16))
	text[28] = byte('0' + low%10)
	return dst
}

func appendZone(dst []byte, minutes int, hasColon bool) []byte {
	sign := byte('+')
	if minutes == 0 {
		return append(dst, 'Z')
	} else if minutes < 0 {
		sign, minutes = '-', -minutes
	}
	hh, mm := pair(uint32(minutes/60)), pair(uint32(minutes%60))
	if !hasColon {
		return append(dst, sign, byte(hh), byte(hh>>8), byte(mm), byte(mm>>8))
	}
	return append(dst, sign, byte(hh), byte(hh>>8), ':', byte(mm), byte(mm>>8))
}

// The text of the last second that any goroutine met. The version is odd while it is being replaced.
var lastSecond struct {
	version atomic.Uint64
	second  atomic.Int64
	words   [3]atomic.Uint64
}

// wordsOfSecond returns "2027-01-", "01T00:00" and ":00.", and keeps them unless another goroutine is
// keeping its own.
func wordsOfSecond(second int64) (uint64, uint64, uint64) {
	// Counting from 1 March 1600 puts each leap day last in its four years and its 400. In quarters of a
	// day, every century and every year of one then has the same length.
	since := uint64(second + 135080*daySeconds)
	quarters, inDay := uint32(since/daySeconds)*4+3, uint32(since%daySeconds)
	inCentury := quarters%146097 | 3
	day := inCentury % 1461 / 4
	month := (5*day + 2) / 153 // from March on, every five months have 153 days
	day -= (153*month+2)/5 - 1
	year := 1600 + quarters/146097*100 + inCentury/1461
	if month += 3; month > 12 {
		month, year = month-12, year+1
	}

	words := [3]uint64{
		pair(year/100) | pair(year%100)<<16 | '-'<<32 | pair(month)<<40 | '-'<<56,
		pair(day) | 'T'<<16 | pair(inDay/3600)<<24 | ':'<<40 | pair(inDay/60%60)<<48,
		':' | pair(inDay%60)<<8 | '.'<<24,
	}
	if even := lastSecond.version.Load() &^ 1; lastSecond.version.CompareAndSwap(even, even+1) {
		lastSecond.second.Store(second)
		for i, word := range words {
			lastSecond.words[i].Store(word)
		}
		lastSecond.version.Store(even + 2)
	}
	return words[0], words[1], words[2]
}

// The two digits of each number, the first in the low byte. There are 128, so that a mask can stand in
// for a check of the index.
var pairs = func() (all [128]uint16) {
	for number := range all {
		all[number] = uint16('0'+number/10) | uint16('0'+number%10)<<8
	}
	return all
}()

func pair(number uint32) uint64 { return uint64(pairs[number%128]) }
