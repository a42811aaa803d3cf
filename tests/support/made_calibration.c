/* made_calibration SECONDS BOOT [HOST]: a made-up calibration file, with a block a second as
 * `record` writes it. The counter runs at about 2 GHz from 2^32, where realtime is BOOT days into
 * 2027. */
#include <stdio.h>
#include <stdlib.h>

#include "client/calibration/encoder.h"
#include "random.h"

#define EPOCH_SHIFT 25
#define EPOCHS_A_BLOCK 60
#define YEAR_2027_NS (INT64_C(1798761600) * NS_PER_S)

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;

    const long boot = strtol(argv[2], NULL, 10);
    struct block_head head = {
        .boot_id = {(uint8_t)boot},
        .first = UINT64_C(1) << 32,
        .offset_ns = YEAR_2027_NS + boot * 86400 * NS_PER_S,
        .epoch_shift = EPOCH_SHIFT,
    };
    uint64_t random = (uint64_t)boot + 1;

    snprintf(head.host, sizeof head.host, "%s", argc > 3 ? argv[3] : "example");
    for (long seconds = strtol(argv[1], NULL, 10); seconds > 0; seconds--) {
        uint8_t block[FASTCLOCK_BLOCK_BYTES];
        struct encoder encoder;
        fastclock_encoder_start(&encoder, &head, block);
        for (int i = 0; i < EPOCHS_A_BLOCK; i++) {
            const uint64_t mult = (UINT64_C(1) << 31) + (uint64_t)random_between(&random, 0, 500);
            fastclock_encoder_add(&encoder, head.monotonic_ns, mult);
            head.monotonic_ns += (int64_t)fastclock_scale(UINT64_C(1) << EPOCH_SHIFT, mult);
            head.first += UINT64_C(1) << EPOCH_SHIFT;
        }
        fwrite(block, 1, fastclock_encoder_finish(&encoder, head.first), stdout);
    }
    return fflush(stdout) != 0;
}
