#include "saver.h"

#include "client/convert/history.h"
#include "encoder.h"

/* A stretch of realtime, and monotonic's base on the same line. */
struct piece {
    struct fastclock_stretch monotonic;
    int64_t offset_ns;
    uint64_t end;
};

static enum search_result find_piece(const struct history *history, uint64_t counter,
                                     struct piece *piece)
{
    struct fastclock_stretch realtime;
    enum search_result result =
        fastclock_find_stretch(history, FASTCLOCK_MONOTONIC, counter, &piece->monotonic);

    if (result == FOUND)
        result = fastclock_find_stretch(history, FASTCLOCK_REALTIME, counter, &realtime);
    if (result != FOUND)
        return result;
    piece->offset_ns = ns_minus(realtime.base_ns, piece->monotonic.base_ns);
    piece->end = realtime.first + realtime.cycles;
    /* Otherwise the segment is damaged. */
    return __builtin_popcountll(piece->monotonic.cycles) == 1 &&
                   piece->monotonic.cycles <= UINT32_MAX &&
                   piece->monotonic.first % piece->monotonic.cycles == 0 &&
                   piece->end - piece->monotonic.first <= piece->monotonic.cycles
               ? FOUND
               : NEVER;
}

static uint64_t oldest_counter(const struct history *history)
{
    const uint64_t span = (history->index_mask + 1) << history->epoch_shift;
    const uint64_t end = fastclock_history_end(history);

    return end > span ? end - span : 0;
}

/* The next value after one that will never convert: the end of a step, the next epoch, or after a
 * suspend the oldest that the history can hold. */
static uint64_t after_hole(const struct history *history, uint64_t counter)
{
    const uint64_t mask = (UINT64_C(1) << history->epoch_shift) - 1;
    const uint64_t step_to = FASTCLOCK_LOAD(history_place(history, counter)->step_to);

    if (counter < oldest_counter(history))
        return oldest_counter(history);
    return step_to > (counter & mask) && step_to <= mask ? (counter & ~mask) + step_to
                                                         : (counter | mask) + 1;
}

/* Where the last block ended, if the counter still has that time there. After a reset it does not,
 * and the search begins at the oldest record. */
static uint64_t resume_at(const struct history *history, const struct fastclock_saver *saver)
{
    /* A saver that is set from a file has that time only to within the tolerance. */
    const uint64_t slack_ns = saver->tolerance_ns + (uint64_t)NS_PER_MS;
    struct fastclock_stretch last;

    if (fastclock_find_stretch(history, FASTCLOCK_MONOTONIC, saver->saved_counter - 1, &last) ==
            FOUND &&
        (uint64_t)fastclock_stretch_ns(&last, saver->saved_counter) + slack_ns -
                (uint64_t)saver->saved_monotonic_ns <=
            2 * slack_ns)
        return saver->saved_counter;
    return oldest_counter(history);
}

/* The first piece before `now` that is not yet saved. */
static bool find_unsaved(const struct history *history, const struct fastclock_saver *saver,
                         uint64_t now, uint64_t *counter, struct piece *piece)
{
    *counter = resume_at(history, saver);
    /* An epoch with a step takes three turns. The count also ends a search in a damaged segment. */
    for (uint64_t turns = 0; *counter < now && turns < 3 * (history->index_mask + 1); turns++) {
        const enum search_result result = find_piece(history, *counter, piece);
        if (result == NOT_YET)
            return false;
        if (result == FOUND &&
            (*counter == saver->saved_counter ||
             fastclock_stretch_ns(&piece->monotonic, piece->end) > saver->saved_monotonic_ns))
            return true;
        *counter = result == FOUND ? piece->end : after_hole(history, *counter);
    }
    return false;
}

static void name_block(const struct history *history, const char *host, struct block_head *head)
{
    static const uint8_t no_id[sizeof head->boot_id];

    memcpy(head->host, host, strnlen(host, LONGEST_HOST));
    memcpy(head->boot_id, history->segment->boot_id, sizeof head->boot_id);
    /* With no boot id, the realtime offset stands in for one. Two boots must never look like one,
     * and no two have the same offset. */
    if (memcmp(head->boot_id, no_id, sizeof no_id) == 0)
        memcpy(head->boot_id, &head->offset_ns, sizeof head->offset_ns);
}

size_t fastclock_reader_save(struct reader *reader, struct fastclock_saver *saver, const char *host,
                             uint8_t *bytes)
{
    struct history history;
    struct encoder encoder;
    struct piece piece;
    uint64_t first;

    /* There is always a newer cycle to save, so a caller's loop needs this to end. */
    if (saver->has_caught_up) {
        saver->has_caught_up = false;
        return 0;
    }
    if (!fastclock_open_history(reader, &history))
        return 0;
    /* Nothing later is saved, since a step may yet change it. */
    const uint64_t now = fastclock_system_counter();
    if (!find_unsaved(&history, saver, now, &first, &piece))
        return 0;

    struct block_head head = {
        .first = first,
        .monotonic_ns = piece.monotonic.base_ns,
        .offset_ns = piece.offset_ns,
        .tolerance_ns = saver->tolerance_ns,
        .epoch_shift = (unsigned)__builtin_ctzll(piece.monotonic.cycles),
    };
    name_block(&history, host, &head);
    fastclock_encoder_start(&encoder, &head, bytes);
    while (fastclock_encoder_add(&encoder, piece.monotonic.base_ns, piece.monotonic.mult)) {
        saver->saved_counter = piece.end < now ? piece.end : now;
        saver->saved_monotonic_ns = fastclock_stretch_ns(&piece.monotonic, saver->saved_counter);
        /* A block has whole epochs inside it, all of one length, no gap and one offset. */
        if (saver->saved_counter != piece.monotonic.first + piece.monotonic.cycles ||
            saver->saved_counter == now ||
            find_piece(&history, saver->saved_counter, &piece) != FOUND ||
            piece.monotonic.cycles >> head.epoch_shift != 1 || piece.offset_ns != head.offset_ns)
            break;
    }
    saver->has_caught_up = saver->saved_counter == now;
    return fastclock_encoder_finish(&encoder, saver->saved_counter);
}
