#include "history_map.h"

#include "common/segment_check.h"

/* Maps the whole file, and at least `bytes`, which may reach past its end. If the path no longer
 * leads to the file, as after a chroot, the window's mapping of it is duplicated instead. */
static bool map_whole_file(struct reader *reader, size_t bytes)
{
    struct history_map *map =
        &reader->history_maps[reader->history_maps_made % COUNT_OF(reader->history_maps)];
    struct opened_file file;

    if (state_of(load_gate(reader)) == DETACHED)
        return false;

    const bool is_open = fastclock_system_open(&file) == FASTCLOCK_REASON_FAST;
    const bool is_same = is_open && is_in_window(reader, &file);
    if (is_same)
        reader->window_file.bytes = file.bytes;
    const bool is_mapped = fastclock_system_map_history(
        map, reader->window, is_same ? &file : NULL,
        bytes > reader->window_file.bytes ? bytes : reader->window_file.bytes);
    if (is_open)
        fastclock_system_close(&file);
    if (is_mapped) {
        reader->history_maps_made++;
        FASTCLOCK_STORE(reader->history_map, map);
    }
    return is_mapped;
}

const struct fastclock_segment *fastclock_map_history(struct reader *reader, size_t bytes)
{
    const struct fastclock_segment *segment = mapped_history(reader, bytes);

    if (segment || FASTCLOCK_LOAD(reader->no_retry) ||
        is_too_soon(FASTCLOCK_LOAD(reader->history_map_failed_ns)) || !begin_mapping(reader, true))
        return segment;
    if (!mapped_history(reader, bytes))
        map_whole_file(reader, 0);
    segment = mapped_history(reader, bytes);
    if (!segment)
        FASTCLOCK_STORE(reader->history_map_failed_ns, system_clock_ns(CLOCK_MONOTONIC));
    end_mapping(reader);
    return segment;
}

void fastclock_map_largest_history(struct reader *reader)
{
    const size_t largest_bytes = segment_bytes(HISTORY_MAX_CAPACITY);

    /* A process that is short of addresses still gets the history at its present size. */
    if (!mapped_history(reader, largest_bytes) && !map_whole_file(reader, largest_bytes))
        map_whole_file(reader, 0);
}

SELDOM_RUN void fastclock_drop_history_maps(struct reader *reader)
{
    FASTCLOCK_STORE(reader->history_map, NULL);
    for (size_t i = 0; i < COUNT_OF(reader->history_maps); i++)
        fastclock_system_blank_history(&reader->history_maps[i]);
}
