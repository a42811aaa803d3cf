package fastclock.log4j;

import fastclock.FastClock;
import org.apache.logging.log4j.core.time.MutableInstant;
import org.apache.logging.log4j.core.time.PreciseClock;

/** Stamps events by a plain read. Run with {@code -Dlog4j2.clock=fastclock.log4j.Clock}. */
public final class Clock implements PreciseClock {
    private static final int NANOS_PER_SECOND = 1_000_000_000;

    @Override
    public long currentTimeMillis() {
        return FastClock.currentTimeMillis();
    }

    @Override
    public void init(MutableInstant now) {
        long nanos = FastClock.realtimeNanos();
        long second = Math.floorDiv(nanos, NANOS_PER_SECOND);
        now.initFromEpochSecond(second, (int) (nanos - second * NANOS_PER_SECOND));
    }
}
