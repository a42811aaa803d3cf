package fastclock

import (
	"math"
	"math/rand"
	"strings"
	"sync"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestTextIsPackageTimesForAnyTimeAndAnyOptions(t *testing.T) {
	zones := []*time.Location{time.UTC, time.Local, time.FixedZone("", -1439*60), time.FixedZone("", 20700)}
	for _, name := range []string{"Europe/Amsterdam", "America/St_Johns", "Africa/Monrovia"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		zones = append(zones, zone)
	}
	random := rand.New(rand.NewSource(1))
	times := []int64{math.MinInt64, math.MaxInt64, -1, 0, 1806195600e9 - 1, 1806195600e9, 951782400e9, 4107542400e9 - 1}
	for len(times) < 3000 {
		times = append(times, int64(random.Uint64()))
	}
	for _, zone := range zones {
		for digits := 0; digits <= 9; digits += 3 {
			formatter, _ := NewFormatter(digits, zone)
			layout := strings.TrimSuffix("2006-01-02T15:04:05."+strings.Repeat("0", digits), ".") + "Z07:00"
			for _, ns := range times {
				_, offset := time.Unix(0, ns).In(zone).Zone()
				want := time.Unix(0, ns).In(time.FixedZone("", offset/60*60)).Format(layout)
				if got := string(formatter.Append([]byte("at "), ns)); got != "at "+want {
					t.Fatalf("%d in %s: got %s, want %s", ns, zone, got, want)
				}
			}
		}
	}
}

func TestAppendFormatIsPackageTimesForAnyTimeZoneAndLayout(t *testing.T) {
	amsterdam, _ := time.LoadLocation("Europe/Amsterdam")
	zones := []*time.Location{time.UTC, time.Local, amsterdam}
	for _, offset := range []int{0, 9 * 3600, -12600, -1, 1172, 86400, -86400, 200 * 3600} {
		zones = append(zones, time.FixedZone("", offset))
	}
	times := []time.Time{{}, time.Unix(0, 0), time.Unix(10, 1e8), time.Unix(0, -1), time.Unix(253402300799, 0),
		time.Unix(-1<<40, 0), time.Unix(1<<40, 0), time.Unix(0, math.MinInt64), time.Unix(0, math.MaxInt64), time.Now()}
	for random := rand.New(rand.NewSource(1)); len(times) < 1000; {
		times = append(times, time.Unix(0, int64(random.Uint64())).Truncate(time.Duration(math.Pow10(random.Intn(11)))))
	}
	layouts := []string{time.RFC3339, time.RFC3339Nano, iso8601, time.Kitchen, ""}
	for digits := 1; digits <= 9; digits++ {
		layouts = append(layouts, "2006-01-02T15:04:05."+strings.Repeat("0", digits)+"Z07:00")
	}
	for _, layout := range layouts {
		for _, zone := range zones {
			for _, at := range times {
				if got, want := AppendFormat([]byte("0"), at.In(zone), layout), "0"+at.In(zone).Format(layout); string(got) != want {
					t.Fatalf("got %s, want %s", got, want)
				}
			}
		}
	}
}

func TestGoroutinesInDifferentSecondsGetTheirOwnText(t *testing.T) {
	var running sync.WaitGroup
	for _, ns := range []int64{0, 1234567890e9, 4107542399e9} {
		running.Add(1)
		go func(ns int64) {
			defer running.Done()
			want := time.Unix(0, ns).UTC().Format("2006-01-02T15:04:05.000000000Z")
			for i := 0; i < 200000; i++ {
				if got := (Formatter{}).Format(ns); got != want {
					t.Errorf("got %s, want %s", got, want)
					return
				}
			}
		}(ns)
	}
	running.Wait()
}

func TestTheZeroFormatterIsUTCAndAppendAllocatesNothing(t *testing.T) {
	if got := (Formatter{}).Format(1); got != "1970-01-01T00:00:00.000000001Z" {
		t.Error(got)
	}
	local, _ := NewFormatter(3, time.Local)
	text := make([]byte, 0, 35)
	if count := testing.AllocsPerRun(100, func() { local.Append(text, 1) }); count != 0 {
		t.Errorf("%v allocations", count)
	}
}

func TestABadOptionIsNamed(t *testing.T) {
	for _, bad := range []struct {
		digits int
		zone   *time.Location
		word   string
	}{{4, time.UTC, "digits"}, {-3, time.UTC, "digits"}, {12, time.UTC, "digits"}, {3, nil, "nil"},
		{3, time.FixedZone("", 86400), "24 hours"}, {3, time.FixedZone("", -86400), "24 hours"}} {
		if _, err := NewFormatter(bad.digits, bad.zone); err == nil || !strings.Contains(err.Error(), bad.word) {
			t.Errorf("%+v: %v", bad, err)
		}
	}
}
