// For each form that it reads, this prints the ns that a span takes in that form.
package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"time"

	fastclock "git.example.com/fastclock.git/bindings/go"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

const count = 10000

var kept time.Duration

func main() {
	tracer := sdk.NewTracerProvider().Tracer("bench")
	ctx, fixed := context.Background(), time.Unix(1, 0)
	atStart := []trace.SpanStartOption{trace.WithTimestamp(fixed)}
	atEnd := []trace.SpanEndOption{trace.WithTimestamp(fixed)}
	forms := map[string]func(){
		"standard": func() {
			_, span := tracer.Start(ctx, "work")
			span.End()
		},
		// The SDK takes no clock, only a time for each end.
		"fastclock": func() {
			clock := fastclock.StartSpan()
			_, span := tracer.Start(ctx, "work", trace.WithTimestamp(clock.Start()))
			span.End(trace.WithTimestamp(clock.Start().Add(clock.Elapsed())))
		},
		// These two read no clock of ours, so they show the least that any could add.
		"fixed times": func() {
			_, span := tracer.Start(ctx, "work", trace.WithTimestamp(fixed))
			span.End(trace.WithTimestamp(fixed))
		},
		"prebuilt options": func() {
			_, span := tracer.Start(ctx, "work", atStart...)
			span.End(atEnd...)
		},
		"standard calls":  func() { kept = time.Since(time.Now()) },
		"fastclock calls": func() { kept = fastclock.StartSpan().Elapsed() },
	}
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		work, start := forms[input.Text()], time.Now()
		for i := 0; i < count; i++ {
			work()
		}
		fmt.Println(float64(time.Since(start)) / count)
	}
}
