import fastclock.FastClock;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The soak's Java reader. For each byte of input it writes its ordered time, and if it is fast. */
public final class Relay {
    private Relay() {
    }

    public static void main(String[] arguments) throws java.io.IOException {
        ByteBuffer answer = ByteBuffer.allocate(9).order(ByteOrder.LITTLE_ENDIAN);
        while (System.in.read() >= 0) {
            answer.putLong(0, FastClock.monotonicOrderedNanos());
            answer.put(8, (byte) (FastClock.isFast() ? 1 : 0));
            System.out.write(answer.array());
            System.out.flush();
        }
    }
}
