// Each Go logger, stock or with its adapter. tests/bench/programs/recipes.py says how it is run.
package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	fastclock "git.example.com/fastclock.git/bindings/go"
	"git.example.com/fastclock.git/bindings/go/fastzap"
	"github.com/rs/zerolog"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

const batch = 10000

func withZerolog(out io.Writer, layout string, isOurs bool) func() {
	zerolog.TimeFieldFormat = map[string]string{"": time.RFC3339, "nano": time.RFC3339Nano,
		"milli": "2006-01-02T15:04:05.000Z07:00", "other": time.RFC850}[layout]
	logger := zerolog.New(out).With().Timestamp().Logger()
	if isOurs {
		logger = newZerolog(out)
	}
	return func() { logger.Info().Int("order", 1250).Msg("sent") }
}

func withZap(out io.Writer, layout string, isOurs bool) func() {
	encoders := map[string][2]zapcore.TimeEncoder{
		"":     {zapcore.EpochTimeEncoder, zapcore.EpochTimeEncoder},
		"iso":  {zapcore.ISO8601TimeEncoder, fastzap.ISO8601TimeEncoder},
		"nano": {zapcore.RFC3339NanoTimeEncoder, fastzap.TimeEncoderOfLayout(time.RFC3339Nano)},
	}[layout]
	config, clock := zap.NewProductionEncoderConfig(), zapcore.Clock(zapcore.DefaultClock)
	config.EncodeTime = encoders[0]
	if isOurs {
		config.EncodeTime, clock = encoders[1], fastzap.Clock
	}
	logger := zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(config), zapcore.AddSync(out), zap.InfoLevel), zap.WithClock(clock))
	return func() { logger.Info("sent", zap.Int("order", 1250)) }
}

func main() {
	name, layout, _ := strings.Cut(os.Args[1], "-")
	if os.Args[2] == "show" {
		fastclock.StartTestClock(time.Unix(1798761600, 123456789))
		logger, _ := newZap()
		logger.Info("sent")
		withZerolog(os.Stderr, layout, true)()
		return
	}
	recipe := map[string]func(io.Writer, string, bool) func(){"zerolog": withZerolog, "zap": withZap}[name]
	work := recipe(io.Discard, layout, os.Args[2] != "standard")
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		start := time.Now()
		for i := 0; i < batch; i++ {
			work()
		}
		fmt.Println(float64(time.Since(start)) / batch)
	}
}
