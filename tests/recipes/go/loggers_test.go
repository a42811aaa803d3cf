// The same events through each stock logger and through its adapter, on the mock clock.
package main

import (
	"bytes"
	"io"
	"math/rand"
	"testing"
	"time"

	fastclock "git.example.com/fastclock.git/bindings/go"
	"git.example.com/fastclock.git/bindings/go/fastzap"
	"git.example.com/fastclock.git/bindings/go/fastzerolog"
	"github.com/rs/zerolog"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

var layouts = []string{time.RFC3339, time.RFC3339Nano, "2006-01-02T15:04:05.000000Z07:00", "2006-01-02T15:04", time.RFC850, `"2006"`}

// The driven time, as time.Now would give it.
var now time.Time

// logEvents calls log at each of many times, with another time for a field.
func logEvents(log func(field time.Time)) {
	fields := []time.Time{{}, time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC), time.Unix(1e9, 5e8).In(time.FixedZone("", 9*3600))}
	random := rand.New(rand.NewSource(1))
	now = time.Unix(1806195600-30, 0) // summer time begins in Europe
	clock := fastclock.StartTestClock(now)
	defer clock.Stop()
	for i := 0; i < 300; i++ {
		log(fields[i%len(fields)])
		step := time.Duration(random.Int63n(4e8)).Truncate([]time.Duration{1, 1e3, 1e8}[i/100])
		now = now.Add(step)
		clock.Advance(step)
	}
}

func expectSame(t *testing.T, log func(out io.Writer, isOurs bool)) {
	t.Helper()
	var stock, ours bytes.Buffer
	log(&stock, false)
	log(&ours, true)
	if stock.Len() < 3000 || stock.String() != ours.String() {
		t.Fatalf("the stock logger wrote\n%.400s\nand ours\n%.400s", &stock, &ours)
	}
}

type drivenClock struct{ zapcore.Clock }

func (drivenClock) Now() time.Time { return now }

func TestZap(t *testing.T) {
	pairs := [][2]zapcore.TimeEncoder{
		{zapcore.EpochTimeEncoder, zapcore.EpochTimeEncoder},
		{zapcore.ISO8601TimeEncoder, fastzap.ISO8601TimeEncoder},
	}
	for _, layout := range layouts {
		pairs = append(pairs, [2]zapcore.TimeEncoder{zapcore.TimeEncoderOfLayout(layout), fastzap.TimeEncoderOfLayout(layout)})
	}
	for _, pair := range pairs {
		for _, encoder := range []func(zapcore.EncoderConfig) zapcore.Encoder{zapcore.NewJSONEncoder, zapcore.NewConsoleEncoder} {
			expectSame(t, func(out io.Writer, isOurs bool) {
				config, clock := zap.NewProductionEncoderConfig(), zapcore.Clock(drivenClock{})
				config.TimeKey, config.EncodeTime = "when", pair[0]
				if isOurs {
					config.EncodeTime, clock = pair[1], fastzap.Clock
				}
				buffered := &zapcore.BufferedWriteSyncer{WS: zapcore.AddSync(out), Clock: fastzap.Clock}
				defer buffered.Stop()
				core := zapcore.NewSamplerWithOptions(zapcore.NewCore(encoder(config), buffered, zap.InfoLevel), time.Second, 2, 2)
				logger := zap.New(core, zap.WithClock(clock))
				logEvents(func(field time.Time) {
					logger.Info("sent", zap.Time("due", field), zap.Times("tries", []time.Time{field, now}))
				})
			})
		}
	}
}

func TestZerolog(t *testing.T) {
	for _, zerolog.TimeFieldFormat = range append(layouts, zerolog.TimeFormatUnix, zerolog.TimeFormatUnixMicro) {
		for _, zerolog.TimestampFieldName = range []string{"time", `wh"en`} {
			for _, isConsole := range []bool{false, true} {
				for _, zone := range []*time.Location{time.Local, time.UTC} {
					expectSame(t, func(out io.Writer, isOurs bool) {
						if isConsole && zerolog.TimeFieldFormat != `"2006"` { // which is not JSON
							out = zerolog.ConsoleWriter{Out: out, TimeFormat: time.RFC3339Nano}
						}
						logger := zerolog.New(out).With().Timestamp().Logger()
						zerolog.TimestampFunc = func() time.Time { return now.In(zone) }
						if isOurs {
							logger = zerolog.New(out).Hook(fastzerolog.Timestamp)
							zerolog.TimestampFunc = func() time.Time { return fastclock.Now().In(zone) }
						}
						logEvents(func(field time.Time) { logger.Info().Time("due", field).Msg("sent") })
					})
				}
			}
		}
	}
}
