#include "index.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/sanitizer.h"
#include "common/slot.h"

#define MOST_RUNS 4096
#define MOST_DAMAGE 1024

/* The bytes at `offset`: enough for any block, if the source has them. */
static const uint8_t *bytes_at(struct scanner *scanner, const struct source *source,
                               uint64_t offset, size_t *size)
{
    const uint64_t left = source->size - offset;
    const size_t wanted = left < FASTCLOCK_BLOCK_BYTES ? (size_t)left : FASTCLOCK_BLOCK_BYTES;

    *size = wanted;
    if (source->descriptor < 0)
        return source->bytes + offset;
    if (scanner->buffered_descriptor != source->descriptor || offset < scanner->buffered_from ||
        offset + wanted > scanner->buffered_from + scanner->buffered) {
        ssize_t got;
        do
            got = pread(source->descriptor, scanner->buffer, sizeof scanner->buffer, (off_t)offset);
        while (got < 0 && errno == EINTR);
        if (got < 0)
            scanner->error = errno;
        scanner->buffered_descriptor = source->descriptor;
        scanner->buffered_from = offset;
        scanner->buffered = got < 0 ? 0 : (size_t)got;
        if (scanner->buffered < wanted)
            *size = scanner->buffered;
    }
    return scanner->buffer + (offset - scanner->buffered_from);
}

bool fastclock_next_block(struct scanner *scanner, const struct source *source, uint64_t from,
                          uint64_t before)
{
    while (from < before) {
        size_t size;
        const uint8_t *bytes = bytes_at(scanner, source, from, &size);
        if (size == 0)
            return false;

        const enum block_state state = fastclock_read_block(bytes, size, &scanner->block);
        if (state == BLOCK_WHOLE) {
            scanner->offset = from;
            return true;
        }
        scanner->met_broken |= memcmp(bytes, FASTCLOCK_BLOCK_MAGIC,
                                      size < BLOCK_MAGIC_BYTES ? size : BLOCK_MAGIC_BYTES) == 0;
        scanner->met_newer |= state == BLOCK_NEWER;
        const uint8_t *next = memchr(bytes + 1, FASTCLOCK_BLOCK_MAGIC[0], size - 1);
        from += next ? (size_t)(next - bytes) : size;
    }
    return false;
}

/* Room for one more, in an array that doubles. Null, with the array unchanged, if there is none. */
static void *grown(void *array, size_t count, size_t item_bytes)
{
    if (count & (count - 1))
        return array;

    const size_t bytes = (count ? 2 * count : 1) * item_bytes;
    void *larger = realloc(array, bytes);
    if (larger)
        mark_as_written(larger, bytes);
    return larger;
}

static int64_t block_ns(const struct block *block, enum fastclock_clock clock, bool at_end)
{
    const struct block_head *head = &block->head;
    const struct fastclock_stretch stretch =
        fastclock_block_stretch(block, clock, at_end ? head->end - 1 : head->first);

    return fastclock_stretch_ns(&stretch, at_end ? head->end : head->first);
}

static struct fastclock_run run_of(const struct block *block)
{
    struct fastclock_run run = {
        .first_counter = block->head.first,
        .end_counter = block->head.end,
        .first_realtime_ns = block_ns(block, FASTCLOCK_REALTIME, false),
        .end_realtime_ns = block_ns(block, FASTCLOCK_REALTIME, true),
        .first_monotonic_ns = block_ns(block, FASTCLOCK_MONOTONIC, false),
        .end_monotonic_ns = block_ns(block, FASTCLOCK_MONOTONIC, true),
        .tolerance_ns = block->head.tolerance_ns,
    };

    memcpy(run.host, block->head.host, sizeof block->head.host);
    memcpy(run.boot_id, block->head.boot_id, sizeof run.boot_id);
    return run;
}

/* Whether the counter can have gone from one place to a later one without a reset. It may have
 * leapt ahead, as in a suspend. The kernel's fastest slew cannot make it seem to lose a quarter of
 * the time between, while a reset loses all that it had counted before. */
static bool kept_pace(uint64_t from, int64_t from_ns, uint64_t to, int64_t to_ns,
                      double ns_per_cycle, double slack_ns)
{
    const double cycles = to >= from ? (double)(to - from) : -(double)(from - to);
    const double elapsed_ns = (double)(to_ns - from_ns);
    const double lost_ns = elapsed_ns - cycles * ns_per_cycle - slack_ns;

    return lost_ns <= (elapsed_ns > 0 ? elapsed_ns : -elapsed_ns) / 4 &&
           lost_ns <= (double)from * ns_per_cycle / 2;
}

/* Monotonic never goes back within a boot, so it shows where the counter did. The host's name plays
 * no part, since it can change while a counter runs. */
static bool is_same_run(const struct fastclock_run *run, const struct fastclock_run *block,
                        double ns_per_cycle)
{
    const double slack_ns = (double)(run->tolerance_ns + block->tolerance_ns + NS_PER_US);
    const bool is_later = block->first_monotonic_ns >= run->first_monotonic_ns;
    const struct fastclock_run *early = is_later ? run : block, *late = is_later ? block : run;

    if (memcmp(run->boot_id, block->boot_id, sizeof run->boot_id) != 0)
        return false;
    /* They overlap in time, as when two savers ran; then they must in counter values too. */
    if ((double)(early->end_monotonic_ns - late->first_monotonic_ns) > slack_ns)
        return late->first_counter < early->end_counter && early->first_counter < late->end_counter;
    return kept_pace(early->end_counter, early->end_monotonic_ns, late->first_counter,
                     late->first_monotonic_ns, ns_per_cycle, slack_ns);
}

static void widen_run(struct fastclock_run *run, const struct fastclock_run *block)
{
    if (block->first_counter < run->first_counter) {
        run->first_counter = block->first_counter;
        run->first_realtime_ns = block->first_realtime_ns;
        run->first_monotonic_ns = block->first_monotonic_ns;
    }
    if (block->end_counter > run->end_counter) {
        run->end_counter = block->end_counter;
        run->end_realtime_ns = block->end_realtime_ns;
        run->end_monotonic_ns = block->end_monotonic_ns;
    }
    if (block->tolerance_ns > run->tolerance_ns)
        run->tolerance_ns = block->tolerance_ns;
}

static int place_in_run(struct fastclock_calibration *calibration,
                        const struct fastclock_run *block, size_t *index)
{
    const double ns_per_cycle = (double)calibration->scanner.block.epochs[0].mult / MULT_ONE;

    for (*index = calibration->run_count; (*index)-- > 0;) {
        if (is_same_run(&calibration->runs[*index], block, ns_per_cycle)) {
            widen_run(&calibration->runs[*index], block);
            return 0;
        }
    }
    if (calibration->run_count == MOST_RUNS)
        return E2BIG;
    struct fastclock_run *runs = grown(calibration->runs, calibration->run_count, sizeof *runs);
    if (!runs)
        return ENOMEM;
    calibration->runs = runs;
    *index = calibration->run_count++;
    runs[*index] = *block;
    return 0;
}

static int place_in_extent(struct fastclock_calibration *calibration, size_t run,
                           const struct fastclock_run *block)
{
    const struct block_head *head = &calibration->scanner.block.head;
    const uint64_t offset = calibration->scanner.offset;
    const size_t source = calibration->source_count - 1, count = calibration->extent_count;
    struct extent *last = count ? &calibration->extents[count - 1] : NULL;

    if (last && last->source == source && last->run == run && head->first >= last->last_first &&
        head->first <= last->end && head->end > last->end) {
        last->end_realtime_ns = block->end_realtime_ns;
        last->end_offset = offset + head->bytes;
        last->end = head->end;
        last->last_first = head->first;
        return 0;
    }
    struct extent *extents = grown(calibration->extents, count, sizeof *extents);
    if (!extents)
        return ENOMEM;
    calibration->extents = extents;
    extents[calibration->extent_count++] = (struct extent){source,
                                                           run,
                                                           offset,
                                                           offset + head->bytes,
                                                           head->first,
                                                           head->end,
                                                           head->first,
                                                           block->first_realtime_ns,
                                                           block->end_realtime_ns,
                                                           0};
    return 0;
}

static int note_damage(struct fastclock_calibration *calibration,
                       const struct fastclock_damage *found)
{
    if (found->bytes == 0 || calibration->damage_count == MOST_DAMAGE)
        return 0;
    struct fastclock_damage *damage =
        grown(calibration->damage, calibration->damage_count, sizeof *damage);
    if (!damage)
        return ENOMEM;
    calibration->damage = damage;
    damage[calibration->damage_count++] = *found;
    return 0;
}

static int read_through(struct fastclock_calibration *calibration, const struct source *source)
{
    struct scanner *scanner = &calibration->scanner;
    struct fastclock_damage gap = {.source = calibration->source_count - 1,
                                   .after_realtime_ns = FASTCLOCK_UNKNOWN_NS};
    uint64_t last_end = 0; /* a counter value */
    bool has_other_data = false;
    int error = 0;

    scanner->met_newer = scanner->met_broken = false;
    scanner->error = 0;
    while (!error && fastclock_next_block(scanner, source, gap.offset, source->size)) {
        const struct fastclock_run block = run_of(&scanner->block);
        size_t run;
        gap.bytes = scanner->offset - gap.offset;
        gap.before_realtime_ns = block.first_realtime_ns;
        /* Blocks may lie among a program's own records. A block whose magic is gone can be told
         * from those only by the hole that it leaves, and only in a file that has shown no such
         * records. */
        if (scanner->met_broken ||
            (!has_other_data && last_end != 0 && last_end != block.first_counter))
            error = note_damage(calibration, &gap);
        else
            has_other_data |= gap.bytes != 0;
        scanner->met_broken = false;
        last_end = block.end_counter;
        if (!error)
            error = place_in_run(calibration, &block, &run);
        if (!error)
            error = place_in_extent(calibration, run, &block);
        gap.offset = scanner->offset + scanner->block.head.bytes;
        gap.after_realtime_ns = block.end_realtime_ns;
    }
    if (error || scanner->error)
        return error ? error : scanner->error;
    /* A block that cannot be read may be of another run, which would make values ambiguous. */
    if (scanner->met_newer)
        return ENOTSUP;
    if (gap.offset == 0)
        return EBADMSG;
    gap.bytes = source->size - gap.offset;
    gap.before_realtime_ns = FASTCLOCK_UNKNOWN_NS;
    return scanner->met_broken ? note_damage(calibration, &gap) : 0;
}

/* Takes over the source's descriptor. */
static int add_source(struct fastclock_calibration *calibration, struct source source)
{
    struct source *sources =
        grown(calibration->sources, calibration->source_count, sizeof *sources);

    if (!sources) {
        if (source.descriptor >= 0)
            close(source.descriptor);
        return ENOMEM;
    }
    calibration->sources = sources;
    sources[calibration->source_count++] = source;
    calibration->knows_run = calibration->is_sorted = false;
    return read_through(calibration, &source);
}

int fastclock_calibration_add_bytes(struct fastclock_calibration *calibration, const void *bytes,
                                    size_t size)
{
    return add_source(calibration, (struct source){-1, bytes, size});
}

int fastclock_calibration_add_file(struct fastclock_calibration *calibration, const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    uint8_t byte;

    if (descriptor < 0)
        return errno;
    /* These turn away folders and pipes. fstat would tie the bindings' builds to glibc 2.33. */
    const off_t size = pread(descriptor, &byte, 1, 0) < 0 ? -1 : lseek(descriptor, 0, SEEK_END);
    if (size >= 0)
        return add_source(calibration, (struct source){descriptor, NULL, (uint64_t)size});
    const int error = errno;
    close(descriptor);
    return error;
}

struct fastclock_calibration *fastclock_calibration_new(void)
{
    return calloc(1, sizeof(struct fastclock_calibration));
}

void fastclock_calibration_free(struct fastclock_calibration *calibration)
{
    if (!calibration)
        return;
    for (size_t i = 0; i < calibration->source_count; i++)
        if (calibration->sources[i].descriptor >= 0)
            close(calibration->sources[i].descriptor);
    free(calibration->sources);
    free(calibration->runs);
    free(calibration->extents);
    free(calibration->damage);
    free(calibration);
}

const struct fastclock_run *
fastclock_calibration_run(const struct fastclock_calibration *calibration, size_t number)
{
    return number - 1 < calibration->run_count ? &calibration->runs[number - 1] : NULL;
}

const struct fastclock_damage *
fastclock_calibration_damage(const struct fastclock_calibration *calibration, size_t number)
{
    return number - 1 < calibration->damage_count ? &calibration->damage[number - 1] : NULL;
}
