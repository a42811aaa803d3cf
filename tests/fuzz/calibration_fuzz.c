/* A calibration file of any bytes: as they are, and with each block's checksum made right. */
#include "client/calibration/block.h"
#include "fuzz.h"

static void convert_edges(struct fastclock_calibration *calibration,
                          const struct fastclock_run *run)
{
    const uint64_t counters[] = {run->first_counter,
                                 run->end_counter - 1,
                                 run->end_counter,
                                 run->first_counter / 2 + run->end_counter / 2,
                                 0,
                                 UINT64_MAX};
    int64_t ns[COUNT_OF(counters)];
    size_t known = 0;

    fastclock_calibration_to_monotonic(calibration, counters, ns, COUNT_OF(counters));
    const size_t converted =
        fastclock_calibration_to_realtime(calibration, counters, ns, COUNT_OF(counters));
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        known += ns[i] > FASTCLOCK_AMBIGUOUS_NS;
    require(known == converted);
}

static void read_all(const uint8_t *data, size_t size)
{
    struct fastclock_calibration *calibration = fastclock_calibration_new();
    const struct fastclock_run *run;

    fastclock_calibration_add_bytes(calibration, data, size);
    for (size_t i = 1; (run = fastclock_calibration_run(calibration, i)); i++) {
        require(strlen(run->host) <= LONGEST_HOST);
        require(fastclock_calibration_choose(calibration, i % 4 ? i : 0));
        convert_edges(calibration, run);
    }
    fastclock_calibration_free(calibration);
}

/* Otherwise no mutation would get past the checksum. */
static void mend(uint8_t *data, size_t size)
{
    for (size_t at = 0, length; size - at >= 16; at += length) {
        length = (size_t)(data[at + 12] | data[at + 13] << 8);
        if (length < 16 || length > size - at)
            return;
        const uint32_t checksum = fastclock_block_checksum(data + at, length);
        memcpy(data + at + 8, &checksum, sizeof checksum);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *copy = malloc(size + 1);

    read_all(data, size);
    mend(memcpy(copy, data, size), size);
    read_all(copy, size);
    free(copy);
    return 0;
}
