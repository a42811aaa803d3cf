// The Go recipes, each beside its library's standard way. tests/bench/programs/recipes.py says how it is run.
package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"time"

	fastclock "git.example.com/fastclock.git/bindings/go"
	"github.com/rs/zerolog"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

const batch = 10000

func withZerolog(out io.Writer, isOurs bool) func() {
	zerolog.TimeFieldFormat = time.RFC3339Nano
	logger := zerolog.New(out).With().Timestamp().Logger()
	if isOurs {
		logger = zerolog.New(out).Hook(stampHook{})
	}
	return func() { logger.Info().Int("order", 1250).Msg("sent") }
}

func withZap(out io.Writer, isOurs bool) func() {
	config, clock := zap.NewProductionEncoderConfig(), zapcore.Clock(zapcore.DefaultClock)
	config.EncodeTime = zapcore.RFC3339NanoTimeEncoder
	if isOurs {
		config.EncodeTime, clock = encodeTime, zapClock{}
	}
	logger := zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(config), zapcore.AddSync(out), zap.InfoLevel), zap.WithClock(clock))
	return func() { logger.Info("sent", zap.Int("order", 1250)) }
}

func main() {
	recipe, form := map[string]func(io.Writer, bool) func(){"zerolog": withZerolog, "zap": withZap}[os.Args[1]], os.Args[2]
	if form == "show" {
		fastclock.StartTestClock(time.Unix(1798761600, 123456789))
		recipe(os.Stdout, true)()
		return
	}
	work := recipe(io.Discard, form != "standard")
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		start := time.Now()
		for i := 0; i < batch; i++ {
			work()
		}
		fmt.Println(float64(time.Since(start)) / batch)
	}
}
