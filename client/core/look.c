#include "look.h"

#include "common/segment_check.h"
#include "standing.h"

/* The wait for another thread's mapping has an end, because the caller may be a signal handler that
 * has interrupted that very thread. */
#define PATIENT_PAUSES 1000
#define PAUSE_NS (50 * NS_PER_US)

static bool begin_mapping(struct reader *reader, bool is_patient)
{
    for (int pauses = 0; __atomic_exchange_n(&reader->is_mapping, true, __ATOMIC_ACQUIRE);
         pauses++) {
        if (!is_patient || pauses == PATIENT_PAUSES)
            return false;
        fastclock_system_sleep(PAUSE_NS);
    }
    return true;
}

static void end_mapping(struct reader *reader)
{
    FASTCLOCK_STORE(reader->is_mapping, false);
}

static bool is_shown(const struct reader *reader, const struct segment_file *file)
{
    return standing_of(load_gate(reader)) != DETACHED && reader->shown.device == file->device &&
           reader->shown.inode == file->inode;
}

void fastclock_drop_archives(struct reader *reader)
{
    FASTCLOCK_STORE(reader->archive, NULL);
    for (size_t i = 0; i < COUNT_OF(reader->archives); i++)
        fastclock_system_blank(&reader->archives[i]);
}

/* Other processes may still be reading the old segment's last slots. To tell the same time as they
 * do, this one stays on it until those slots have run out. */
static bool has_slots_to_come(const struct reader *reader)
{
    struct hold hold;

    fastclock_hold(segment_of(reader), system_clock_ns(CLOCK_MONOTONIC), &hold);
    return hold.state != HOLD_RELEASED && hold.state != HOLD_DAMAGED;
}

/* False if it is too soon, or another thread has just joined the old segment. */
static bool detach(struct reader *reader)
{
    uint64_t gate = fastclock_settled_gate(reader);

    if (follows_segment(gate) && has_slots_to_come(reader))
        return false;
    /* Programs of release 0.1 read the archives through the view, and do not check the gate. So the
     * archives are blanked before the floors are worked out, or such a read could pass them. */
    fastclock_drop_archives(reader);
    if (follows_segment(gate))
        fastclock_change_standing(reader, gate, LEAVING);
    gate = fastclock_settled_gate(reader);
    return !follows_segment(gate) && fastclock_change_standing(reader, gate, DETACHED);
}

static enum fastclock_reason change_over(struct reader *reader, const struct segment_file *file)
{
    if (!detach(reader))
        return FASTCLOCK_REASON_FAST;
    if (!fastclock_system_show(reader->window, file))
        return FASTCLOCK_REASON_NO_RESOURCES;
    reader->shown = *file;
    while (!fastclock_change_standing(reader, load_gate(reader), WATCHING))
        continue;
    return FASTCLOCK_REASON_FAST;
}

static void look(struct reader *reader)
{
    struct segment_file file;
    enum fastclock_reason reason = fastclock_system_open(&file);

    FASTCLOCK_STORE(reader->looked_ns, system_clock_ns(CLOCK_MONOTONIC));
    if (reason == FASTCLOCK_REASON_FAST) {
        if (!is_shown(reader, &file))
            reason = change_over(reader, &file);
        fastclock_system_close(&file);
    }
    FASTCLOCK_STORE(reader->file_reason, reason);
}

void fastclock_look(struct reader *reader)
{
    if (begin_mapping(reader, false)) {
        look(reader);
        end_mapping(reader);
    }
}

/* In either direction, since a faked clock can be set back. */
static bool is_recent(int64_t then_ns)
{
    const int64_t since_ns = ns_minus(system_clock_ns(CLOCK_MONOTONIC), then_ns);

    return then_ns != 0 && since_ns > -LOOK_INTERVAL_NS && since_ns < LOOK_INTERVAL_NS;
}

void fastclock_look_if_due(struct reader *reader)
{
    if (!FASTCLOCK_LOAD(reader->never_look) && !is_recent(FASTCLOCK_LOAD(reader->looked_ns)))
        fastclock_look(reader);
}

/* Maps the whole file, and at least `bytes`, which may reach past its end. If the path no longer
 * leads to the file, as after a chroot, the window's mapping of it is duplicated instead. */
static bool map_archive(struct reader *reader, size_t bytes)
{
    struct archive *archive = &reader->archives[reader->archives_made % COUNT_OF(reader->archives)];
    struct segment_file file;

    if (standing_of(load_gate(reader)) == DETACHED)
        return false;

    const bool is_open = fastclock_system_open(&file) == FASTCLOCK_REASON_FAST;
    const bool is_same = is_open && is_shown(reader, &file);
    if (is_same)
        reader->shown.bytes = file.bytes;
    const bool is_mapped =
        fastclock_system_archive(archive, reader->window, is_same ? &file : NULL,
                                 bytes > reader->shown.bytes ? bytes : reader->shown.bytes);
    if (is_open)
        fastclock_system_close(&file);
    if (is_mapped) {
        reader->archives_made++;
        FASTCLOCK_STORE(reader->archive, archive);
    }
    return is_mapped;
}

void fastclock_look_for_good(struct reader *reader)
{
    const size_t largest_bytes = segment_bytes(HISTORY_MAX_CAPACITY);

    FASTCLOCK_STORE(reader->never_look, true);
    if (!begin_mapping(reader, true))
        return;
    look(reader);
    if (!archive_with(reader, largest_bytes) && !map_archive(reader, largest_bytes))
        map_archive(reader, 0);
    end_mapping(reader);
}

const struct fastclock_segment *fastclock_archive(struct reader *reader, size_t bytes,
                                                  bool is_patient)
{
    const struct fastclock_segment *segment = archive_with(reader, bytes);

    if (segment || FASTCLOCK_LOAD(reader->never_look) ||
        is_recent(FASTCLOCK_LOAD(reader->archive_failed_ns)) || !begin_mapping(reader, is_patient))
        return segment;
    if (!archive_with(reader, bytes))
        map_archive(reader, 0);
    segment = archive_with(reader, bytes);
    if (!segment)
        FASTCLOCK_STORE(reader->archive_failed_ns, system_clock_ns(CLOCK_MONOTONIC));
    end_mapping(reader);
    return segment;
}
