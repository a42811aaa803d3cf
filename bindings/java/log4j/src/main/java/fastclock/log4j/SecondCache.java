package fastclock.log4j;

import java.util.Arrays;
import java.util.function.Function;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.impl.Log4jLogEvent;
import org.apache.logging.log4j.core.time.Instant;
import org.apache.logging.log4j.core.time.MutableInstant;

/**
 * Keeps the text that Log4j writes for a second, and fills in the digits after it. Since the text
 * is Log4j's own, so are the layout, the zone and the locale, in whichever release of it.
 */
final class SecondCache {
    /** It differs from zero in every digit. */
    private static final String PROBE = "987654321";
    private static final String[] TRIPLES = new String[1000];

    static {
        Arrays.setAll(TRIPLES, number -> Integer.toString(1000 + number).substring(1));
    }

    /** With a null head, the layout is not a head, fixed digits and a tail. */
    private record Second(long second, String head, int digits, String tail) {
    }

    private final Function<LogEvent, String> stock;
    // Threads share these with no lock. A stale one only costs a call of Log4j's formatter.
    private Second kept = new Second(0, null, 0, null);
    private int lastMissed;

    SecondCache(Function<LogEvent, String> stock) {
        this.stock = stock;
    }

    /** Returns false, with nothing written, if Log4j must write this time itself. */
    boolean append(Instant time, StringBuilder out) {
        Second text = kept;
        if (text.second != time.getEpochSecond()) {
            // A second with only one event is not worth learning. Before 1970, Log4j's own text
            // depends on more than the second.
            if (lastMissed != (int) time.getEpochSecond() || time.getEpochSecond() < 0) {
                lastMissed = (int) time.getEpochSecond();
                return false;
            }
            text = learn(time.getEpochSecond());
            kept = text;
        }
        if (text.head == null) {
            return false;
        }

        int nanos = time.getNanoOfSecond();
        out.append(text.head);
        if (text.digits >= 3) {
            out.append(TRIPLES[nanos / 1_000_000]);
        }
        if (text.digits >= 6) {
            out.append(TRIPLES[nanos / 1000 % 1000]);
        }
        if (text.digits == 9) {
            out.append(TRIPLES[nanos % 1000]);
        }
        if (!text.tail.isEmpty()) {
            out.append(text.tail);
        }
        return true;
    }

    /** Finds where the digits are, by comparing the texts of two times in the second. */
    private Second learn(long second) {
        String start = textOf(second, 0);
        String probed = textOf(second, Integer.parseInt(PROBE));
        int differsAt = Arrays.mismatch(start.toCharArray(), probed.toCharArray());
        String head = differsAt < 0 ? start : start.substring(0, differsAt);
        for (int digits = 0; digits <= PROBE.length(); digits += 3) {
            String tail = start.substring(Math.min(head.length() + digits, start.length()));
            if (start.equals(head + "0".repeat(digits) + tail)
                    && probed.equals(head + PROBE.substring(0, digits) + tail)) {
                return new Second(second, head, digits, tail);
            }
        }
        return new Second(second, null, 0, null);
    }

    private String textOf(long second, int nanos) {
        MutableInstant time = new MutableInstant();
        time.initFromEpochSecond(second, nanos);
        return stock.apply(Log4jLogEvent.newBuilder().setInstant(time).build());
    }
}
