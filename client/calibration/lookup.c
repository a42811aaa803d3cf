/* Counter values to times, through saved blocks. */
#include "index.h"

#include <errno.h>
#include <stdlib.h>

#include "client/convert/vector.h"
#include "common/sanitizer.h"

bool fastclock_calibration_choose(struct fastclock_calibration *calibration, size_t run_number)
{
    if (run_number > calibration->run_count)
        return false;
    calibration->chosen_run = run_number;
    calibration->knows_run = false;
    return true;
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_run_and_value(const void *one, const void *other)
{
    const struct extent *a = one, *b = other;

    return a->run != b->run ? compare(a->run, b->run) : compare(a->first, b->first);
}

static void sort_extents(struct fastclock_calibration *calibration)
{
    struct extent *extents = calibration->extents;

    if (calibration->is_sorted || !extents)
        return;
    calibration->is_sorted = true;
    qsort(extents, calibration->extent_count, sizeof *extents, by_run_and_value);
    for (size_t i = 0, furthest = 0; i < calibration->extent_count; i++) {
        if (extents[i].run != extents[furthest].run || extents[i].end > extents[furthest].end)
            furthest = i;
        extents[i].furthest = furthest;
    }
}

/* The index of the first extent that begins after that value, or is of a later run. */
static size_t extent_after(const struct fastclock_calibration *calibration, size_t run,
                           uint64_t counter)
{
    const struct extent key = {.run = run, .first = counter};
    size_t low = 0, high = calibration->extent_count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (by_run_and_value(&calibration->extents[middle], &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool fastclock_calibration_next_hole(struct fastclock_calibration *calibration, size_t run_number,
                                     struct fastclock_hole *hole)
{
    const struct extent *extents = calibration->extents;
    const size_t run = run_number - 1;

    sort_extents(calibration);
    for (size_t i = extent_after(calibration, run, hole->end_counter);
         i < calibration->extent_count && extents[i].run == run; i++) {
        const struct extent *before = i > 0 ? &extents[extents[i - 1].furthest] : NULL;
        if (before && before->run == run && before->end < extents[i].first) {
            *hole = (struct fastclock_hole){before->end, extents[i].first, before->end_realtime_ns,
                                            extents[i].first_realtime_ns};
            return true;
        }
    }
    return false;
}

/* Of two recordings that overlap, the one that was added first. Null if none holds the value. */
static const struct extent *extent_holding(const struct fastclock_calibration *calibration,
                                           uint64_t counter)
{
    const struct extent *extents = calibration->extents, *found = NULL;

    for (size_t i = extent_after(calibration, calibration->only_run, counter);
         i-- > 0 && extents[i].run == calibration->only_run &&
         counter < extents[extents[i].furthest].end;)
        if (counter < extents[i].end &&
            (!found || (extents[i].source != found->source ? extents[i].source < found->source
                                                           : extents[i].offset < found->offset)))
            found = &extents[i];
    return found;
}

/* A counter starts near zero, so it passed through every value below its run's end, saved or not.
 * Only the values beyond all other runs' ends can be told to be the longest run's. */
static void choose_run(struct fastclock_calibration *calibration)
{
    const struct fastclock_run *runs = calibration->runs;

    sort_extents(calibration);
    calibration->knows_run = true;
    calibration->current = NULL;
    calibration->ambiguous_below = 0;
    calibration->only_run = calibration->chosen_run ? calibration->chosen_run - 1 : 0;
    for (size_t i = 1; i < calibration->run_count && !calibration->chosen_run; i++) {
        size_t shorter = i;
        if (runs[i].end_counter > runs[calibration->only_run].end_counter) {
            shorter = calibration->only_run;
            calibration->only_run = i;
        }
        if (runs[shorter].end_counter > calibration->ambiguous_below)
            calibration->ambiguous_below = runs[shorter].end_counter;
    }
}

static bool block_holds(const struct block *block, uint64_t counter)
{
    return counter >= block->head.first && counter < block->head.end;
}

/* Any block that holds the value begins from `low` on, and before `high`. The counter values at
 * those places guide every other probe, and the rest halve the range, for files that are uneven. */
static bool search_extent(struct fastclock_calibration *calibration, const struct extent *extent,
                          uint64_t counter)
{
    struct scanner *scanner = &calibration->scanner;
    const struct block_head *head = &scanner->block.head;
    uint64_t low = extent->offset, high = extent->end_offset;
    uint64_t low_counter = extent->first, high_counter = extent->end;

    for (unsigned probes = 0; low < high; probes++) {
        const double share = probes % 4 == 3 ? 0.5
                                             : (double)(counter - low_counter) /
                                                   (double)(high_counter - low_counter);
        uint64_t probe = low + (uint64_t)(share * (double)(high - low - 1));
        /* A little early, since a scan finds the first block that begins after its place. */
        probe = probe - low > FASTCLOCK_BLOCK_BYTES / 8 ? probe - FASTCLOCK_BLOCK_BYTES / 8 : low;
        if (!fastclock_next_block(scanner, &calibration->sources[extent->source], probe, high)) {
            high = probe;
        } else if (block_holds(&scanner->block, counter)) {
            return true;
        } else if (head->first > counter) {
            high = probe;
            high_counter = head->first;
        } else {
            low = scanner->offset + head->bytes;
            low_counter = head->end;
        }
    }
    return false;
}

static bool load_block(struct fastclock_calibration *calibration, uint64_t counter)
{
    struct scanner *scanner = &calibration->scanner;
    const struct extent *current = calibration->current;

    if (current && block_holds(&scanner->block, counter))
        return true;
    /* Values in time order want the next block. */
    if (current && counter >= scanner->block.head.end && counter < current->end &&
        fastclock_next_block(scanner, &calibration->sources[current->source],
                             scanner->offset + scanner->block.head.bytes, current->end_offset) &&
        block_holds(&scanner->block, counter))
        return true;

    const struct extent *extent = extent_holding(calibration, counter);
    calibration->current = extent && search_extent(calibration, extent, counter) ? extent : NULL;
    /* An extent has no hole, so its file has been changed or cut short since it was added. */
    if (extent && !calibration->current && !scanner->error)
        scanner->error = EIO;
    return calibration->current != NULL;
}

static size_t convert_saved(struct fastclock_calibration *calibration, enum fastclock_clock clock,
                            const uint64_t *counters, int64_t *ns, size_t count)
{
    size_t converted = 0;

    calibration->scanner.error = 0;
    if (!calibration->knows_run)
        choose_run(calibration);
    for (size_t i = 0; i < count;) {
        if (counters[i] < calibration->ambiguous_below) {
            ns[i++] = FASTCLOCK_AMBIGUOUS_NS;
        } else if (!load_block(calibration, counters[i])) {
            ns[i++] = FASTCLOCK_UNKNOWN_NS;
        } else {
            struct fastclock_stretch stretch =
                fastclock_block_stretch(&calibration->scanner.block, clock, counters[i]);
            if (stretch.first < calibration->ambiguous_below) {
                stretch.cycles -= calibration->ambiguous_below - stretch.first;
                stretch.first = calibration->ambiguous_below;
            }
            const size_t done =
                fastclock_vector_function()(&stretch, counters + i, ns + i, count - i);
            i += done;
            converted += done;
        }
    }
    mark_as_written(ns, count * sizeof *ns);
    return converted;
}

size_t fastclock_calibration_to_realtime(struct fastclock_calibration *calibration,
                                         const uint64_t *counters, int64_t *ns, size_t count)
{
    return convert_saved(calibration, FASTCLOCK_REALTIME, counters, ns, count);
}

size_t fastclock_calibration_to_monotonic(struct fastclock_calibration *calibration,
                                          const uint64_t *counters, int64_t *ns, size_t count)
{
    return convert_saved(calibration, FASTCLOCK_MONOTONIC, counters, ns, count);
}

int fastclock_calibration_read_error(const struct fastclock_calibration *calibration)
{
    return calibration->scanner.error;
}
