// Package fastzerolog gives zerolog fastclock's text. The log's bytes stay as they were.
//
//	zerolog.TimestampFunc = fastclock.Now
//	logger := zerolog.New(out).Hook(fastzerolog.Timestamp)
package fastzerolog

import (
	"bytes"
	"strings"

	fastclock "git.example.com/fastclock.git/bindings/go"
	"github.com/rs/zerolog"
)

// Timestamp takes the place of With().Timestamp(). It obeys zerolog's TimestampFunc, TimestampFieldName
// and TimeFieldFormat.
var Timestamp zerolog.Hook = hook{}

type hook struct{}

// With the build tag binary_log, zerolog writes CBOR, where a time is not text.
var writesJSON = func() bool {
	var line bytes.Buffer
	logger := zerolog.New(&line)
	logger.Log().Send()
	return strings.HasPrefix(line.String(), "{")
}()

func (hook) Run(event *zerolog.Event, _ zerolog.Level, _ string) {
	layout := zerolog.TimeFieldFormat
	if !writesJSON || !strings.HasPrefix(layout, "2006-01-02T") {
		event.Timestamp()
		return
	}
	text := fastclock.AppendFormat(append(make([]byte, 0, 48), '"'), zerolog.TimestampFunc(), layout)
	event.RawJSON(zerolog.TimestampFieldName, append(text, '"'))
}
