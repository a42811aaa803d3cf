import fastclock.FastClock;
import java.time.Duration;

/** Prints the state, whether a commit wait ended, and whether the interval allows for 2 ms. */
public final class TrueTimeCheck {
    private TrueTimeCheck() {
    }

    public static void main(String[] arguments) throws InterruptedException {
        long stamp = FastClock.realtimeNanos();
        boolean isPast = FastClock.waitUntilPast(stamp, Duration.ofMillis(300));
        long before = FastClock.realtimeNanos();
        FastClock.Interval now = FastClock.trueTime();
        boolean isWide = before > stamp + 1_800_000 && now.latestNanos() > before + 1_800_000;
        System.out.println(now.state() + " " + isPast + " " + isWide + " ");
    }
}
