// Package fastzap gives zap fastclock's clock and text. The log's bytes stay as they were.
//
//	config.EncoderConfig.EncodeTime = fastzap.ISO8601TimeEncoder
//	logger, err := config.Build(zap.WithClock(fastzap.Clock))
package fastzap

import (
	"sync"
	"time"

	fastclock "git.example.com/fastclock.git/bindings/go"
	"go.uber.org/zap/zapcore"
)

// Clock stamps entries by a plain read, in the local zone as zap's own clock does.
var Clock zapcore.Clock = clock{}

type clock struct{}

func (clock) Now() time.Time                             { return fastclock.Now() }
func (clock) NewTicker(every time.Duration) *time.Ticker { return time.NewTicker(every) }

// ISO8601TimeEncoder writes what [zapcore.ISO8601TimeEncoder] writes.
func ISO8601TimeEncoder(t time.Time, out zapcore.PrimitiveArrayEncoder) {
	encode(t, "2006-01-02T15:04:05.000Z0700", out)
}

// TimeEncoderOfLayout writes what [zapcore.TimeEncoderOfLayout] writes. For a layout other than RFC 3339
// with 3, 6 or 9 fixed digits, it is zap's own encoder. Package time has a fast path of its own for
// [time.RFC3339] and [time.RFC3339Nano], which ours cannot beat, since zap would scan our text for escapes.
func TimeEncoderOfLayout(layout string) zapcore.TimeEncoder {
	switch layout {
	case "2006-01-02T15:04:05.000Z07:00", "2006-01-02T15:04:05.000000Z07:00", "2006-01-02T15:04:05.000000000Z07:00":
		return func(t time.Time, out zapcore.PrimitiveArrayEncoder) { encode(t, layout, out) }
	}
	return zapcore.TimeEncoderOfLayout(layout)
}

// Bytes that are passed to an interface cannot stay on the stack.
var buffers = sync.Pool{New: func() any { return new([40]byte) }}

func encode(t time.Time, layout string, out zapcore.PrimitiveArrayEncoder) {
	buffer := buffers.Get().(*[40]byte)
	out.AppendByteString(fastclock.AppendFormat(buffer[:0], t, layout))
	buffers.Put(buffer)
}
