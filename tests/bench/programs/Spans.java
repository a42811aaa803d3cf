import fastclock.FastClock;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.sdk.common.Clock;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import java.util.Scanner;

/** For each form that it reads, prints the ns that a span takes in that form. */
public final class Spans {
    private static final int COUNT = 50_000;
    private static final Clock OURS = new Clock() {
        @Override
        public long now() {
            return FastClock.realtimeNanos();
        }

        @Override
        public long nanoTime() {
            return FastClock.monotonicNanos();
        }
    };
    private static long kept;

    private Spans() {
    }

    private static Tracer tracer(Clock clock) {
        return SdkTracerProvider.builder().setClock(clock).build().get("bench");
    }

    private static void spans(Tracer tracer) {
        for (int i = 0; i < COUNT; i++) {
            tracer.spanBuilder("work").startSpan().end();
        }
    }

    /** The calls that the SDK makes for a root span. */
    private static void calls(Clock clock) {
        for (int i = 0; i < COUNT; i++) {
            kept += clock.now() + clock.nanoTime() + clock.nanoTime();
        }
    }

    public static void main(String[] arguments) {
        Tracer standard = tracer(Clock.getDefault());
        Tracer ours = tracer(OURS);
        for (Scanner input = new Scanner(System.in); input.hasNextLine();) {
            String form = input.nextLine();
            long start = System.nanoTime();
            switch (form) {
                case "standard" -> spans(standard);
                case "fastclock" -> spans(ours);
                case "standard calls" -> calls(Clock.getDefault());
                default -> calls(OURS);
            }
            System.out.println((double) (System.nanoTime() - start) / COUNT);
        }
    }
}
