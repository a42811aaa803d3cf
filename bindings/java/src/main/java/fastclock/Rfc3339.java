package fastclock;

import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.Arrays;
import java.util.Objects;

/**
 * Writes times as RFC 3339 text, such as {@code 2027-01-01T00:00:00.000000000Z}. Any number of
 * threads can share one. {@link #write} allocates only when a time falls on another day than the
 * last, and {@link #appendTo} only in another second.
 *
 * <p>Digits beyond those wanted are cut off, not rounded. An offset of zero is written as Z.
 * RFC 3339 has no seconds in an offset, so a zone that had some is written with its whole minutes,
 * and the text still names the right instant.
 */
public final class Rfc3339 {
    /** The longest text. */
    public static final int MAX_LENGTH = 35;

    /** UTC, with nine digits. */
    public static final Rfc3339 UTC = of(9, ZoneOffset.UTC);

    private static final int NANOS_PER_SECOND = 1_000_000_000;
    private static final int DAY_SECONDS = 86_400;
    private static final int DATE_LENGTH = 11;
    private static final int WHOLE_SECONDS_LENGTH = 19;
    private static final ThreadLocal<byte[]> SCRATCH =
        ThreadLocal.withInitial(() -> new byte[MAX_LENGTH]);

    /** The seconds that share a date and an offset. Being immutable, it needs no lock. */
    private record Day(long first, long end, long midnight, byte[] date, byte[] zone) {
    }

    /** A second's text, before its digits and after them. */
    private record Second(long second, String head, String zone) {
    }

    /** "000" to "999", in a class of its own, so that only {@link #appendTo} pays to make them. */
    private static final class Triples {
        static final String[] TEXT = new String[1000];

        static {
            Arrays.setAll(TEXT, number -> Integer.toString(1000 + number).substring(1));
        }
    }

    private final int digits;
    private final ZoneRules rules;
    private Second lastSecond = new Second(Long.MIN_VALUE, null, null);
    private Day last = new Day(0, 0, 0, null, null);

    private Rfc3339(int digits, ZoneRules rules) {
        this.digits = digits;
        this.rules = rules;
    }

    /**
     * Returns one for a zone, such as a {@link ZoneOffset} or {@link ZoneId#systemDefault}.
     *
     * @param digits after the second
     * @throws IllegalArgumentException unless that is 0, 3, 6 or 9
     */
    public static Rfc3339 of(int digits, ZoneId zone) {
        if (digits < 0 || digits > 9 || digits % 3 != 0) {
            throw new IllegalArgumentException("the digits must be 0, 3, 6 or 9, not " + digits);
        }
        return new Rfc3339(digits, zone.getRules());
    }

    /** Returns the text of that many nanoseconds since 1970. */
    public String format(long realtimeNanos) {
        byte[] text = SCRATCH.get();
        return new String(text, 0, write(realtimeNanos, text, 0), StandardCharsets.ISO_8859_1);
    }

    /** Appends it, and returns {@code out}. */
    public StringBuilder appendTo(StringBuilder out, long realtimeNanos) {
        long second = Math.floorDiv(realtimeNanos, NANOS_PER_SECOND);
        int fraction = (int) (realtimeNanos - second * NANOS_PER_SECOND);
        Second kept = lastSecond;
        if (kept.second != second) {
            String text = format(realtimeNanos);
            int digitsAt = WHOLE_SECONDS_LENGTH + (digits == 0 ? 0 : 1);
            String zone = text.substring(digitsAt + digits);
            kept = new Second(second, text.substring(0, digitsAt), zone);
            lastSecond = kept;
        }

        // Whole strings: a builder copies those at once, but checks its room for every char.
        out.append(kept.head);
        if (digits >= 3) {
            out.append(Triples.TEXT[fraction / 1_000_000]);
        }
        if (digits >= 6) {
            out.append(Triples.TEXT[fraction / 1000 % 1000]);
        }
        if (digits == 9) {
            out.append(Triples.TEXT[fraction % 1000]);
        }
        return out.append(kept.zone);
    }

    /**
     * Writes it as ASCII from index {@code at} on, and returns the index after it.
     *
     * @throws IndexOutOfBoundsException with nothing written, if it does not fit
     */
    public int write(long realtimeNanos, byte[] out, int at) {
        long second = Math.floorDiv(realtimeNanos, NANOS_PER_SECOND);
        int fraction = Math.floorMod(realtimeNanos, NANOS_PER_SECOND);
        Day day = last;
        if (second < day.first || second >= day.end) {
            day = dayOf(second);
            last = day;
        }

        int inDay = (int) (second - day.midnight);
        int zoneAt = WHOLE_SECONDS_LENGTH + (digits == 0 ? 0 : 1 + digits);
        Objects.checkFromIndexSize(at, zoneAt + day.zone.length, out.length);
        System.arraycopy(day.date, 0, out, at, DATE_LENGTH);
        putTwo(out, at + 11, inDay / 3600);
        out[at + 13] = ':';
        putTwo(out, at + 14, inDay / 60 % 60);
        out[at + 16] = ':';
        putTwo(out, at + 17, inDay % 60);
        if (digits >= 3) {
            out[at + 19] = '.';
            putThree(out, at + 20, fraction / 1_000_000);
        }
        if (digits >= 6) {
            putThree(out, at + 23, fraction / 1000 % 1000);
        }
        if (digits == 9) {
            putThree(out, at + 26, fraction % 1000);
        }
        System.arraycopy(day.zone, 0, out, at + zoneAt, day.zone.length);
        return at + zoneAt + day.zone.length;
    }

    private Day dayOf(long second) {
        Instant instant = Instant.ofEpochSecond(second);
        int offset = rules.getOffset(instant).getTotalSeconds() / 60 * 60;
        long days = Math.floorDiv(second + offset, DAY_SECONDS);
        long midnight = days * DAY_SECONDS - offset;
        ZoneOffsetTransition before = rules.previousTransition(instant.plusSeconds(1));
        ZoneOffsetTransition after = rules.nextTransition(instant);
        long start = before == null ? midnight : Math.max(midnight, before.toEpochSecond());
        long change = after == null ? Long.MAX_VALUE : after.toEpochSecond();
        return new Day(start, Math.min(midnight + DAY_SECONDS, change),
            midnight, (LocalDate.ofEpochDay(days) + "T").getBytes(StandardCharsets.US_ASCII),
            ZoneOffset.ofTotalSeconds(offset).getId().getBytes(StandardCharsets.US_ASCII));
    }

    private static void putTwo(byte[] out, int at, int number) {
        int tens = number * 103 >> 10;
        out[at] = (byte) ('0' + tens);
        out[at + 1] = (byte) ('0' + number - 10 * tens);
    }

    private static void putThree(byte[] out, int at, int number) {
        int hundreds = number * 41 >> 12;
        out[at] = (byte) ('0' + hundreds);
        putTwo(out, at + 1, number - 100 * hundreds);
    }
}
