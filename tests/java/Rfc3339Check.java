import fastclock.Rfc3339;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Random;

/** Holds the text to java.time's, for any time in any order. */
public final class Rfc3339Check {
    private static final long SUMMER_BEGINS = 1_806_195_600_000_000_000L;

    private Rfc3339Check() {
    }

    private static void check(int digits, ZoneId zone) {
        Rfc3339 ours = Rfc3339.of(digits, zone);
        DateTimeFormatter theirs = DateTimeFormatter.ofPattern(
            "uuuu-MM-dd'T'HH:mm:ss" + (digits == 0 ? "" : "." + "S".repeat(digits)) + "XXX");
        Random random = new Random(1);
        long[] edges = {Long.MIN_VALUE, Long.MAX_VALUE, -1, 0, SUMMER_BEGINS - 1, SUMMER_BEGINS,
            SUMMER_BEGINS - 1};
        long nanos = 0;
        for (int i = 0; i < 10_000; i++) {
            nanos = i < edges.length ? edges[i] : i % 9 == 0 ? random.nextLong()
                : nanos + random.nextLong() % (i % 2 == 0 ? 50_000_000_000_000L : 100_000_000L);
            Instant instant = Instant.ofEpochSecond(0, nanos);
            int offset = zone.getRules().getOffset(instant).getTotalSeconds() / 60 * 60;
            String wanted = theirs.format(instant.atOffset(ZoneOffset.ofTotalSeconds(offset)));
            String got = ours.appendTo(new StringBuilder(ours.format(nanos)), nanos).toString();
            if (!got.equals(wanted + wanted)) {
                throw new AssertionError(got + " is not twice " + wanted);
            }
        }
    }

    private static void refuses(Class<?> kind, Runnable call) {
        try {
            call.run();
        } catch (RuntimeException refusal) {
            kind.cast(refusal);
            return;
        }
        throw new AssertionError("no " + kind);
    }

    public static void main(String[] arguments) {
        for (String zone : List.of("Z", "-18:00", "+05:45", "Europe/Berlin", "Africa/Monrovia")) {
            for (int digits = 0; digits <= 9; digits += 3) {
                check(digits, ZoneId.of(zone));
            }
        }
        for (int digits : new int[] {-3, 4, 12}) {
            refuses(IllegalArgumentException.class, () -> Rfc3339.of(digits, ZoneOffset.UTC));
        }
        byte[] tooShort = new byte[30];
        refuses(IndexOutOfBoundsException.class, () -> Rfc3339.UTC.write(0, tooShort, 1));
        if (tooShort[1] != 0 || Rfc3339.UTC.write(0, tooShort, 0) != 30) {
            throw new AssertionError("the length");
        }
    }
}
