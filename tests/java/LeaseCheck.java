import fastclock.FastClock;
import java.lang.reflect.Field;
import java.lang.reflect.Method;

/** The coarse read runs in Java, so it must stop at the lease's end and have it renewed. */
public final class LeaseCheck {
    private LeaseCheck() {
    }

    public static void main(String[] arguments) throws ReflectiveOperationException {
        Field address = FastClock.class.getDeclaredField("LEASE");
        Method load = Class.forName("fastclock.Memory").getDeclaredMethod("load", long.class);
        address.setAccessible(true);
        load.setAccessible(true);
        long oldest = 0;
        long start = FastClock.realtimeCoarseNanos();
        for (long now = start; now < start + 2_000_000_000L;) {
            now = FastClock.realtimeCoarseNanos();
            oldest = Math.max(oldest, now - (long) load.invoke(null, address.getLong(null)));
        }
        System.out.println(oldest < 1_000_000_000L ? "renewed" : "kept for " + oldest);
    }
}
