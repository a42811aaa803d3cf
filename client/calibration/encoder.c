#include "encoder.h"

/* Kept back from the tolerance. Three roundings each drop up to a nanosecond: the live line's, that
 * of the saved line's edges, and that of a time between them. */
#define ROUNDING_NS 3
/* Room that a block keeps free, so that it can always take the line that is waiting, a nudge, and
 * the line that the next epoch begins. */
#define SPARE_BYTES (5 * (ptrdiff_t)LONGEST_NUMBER_BYTES)

void fastclock_encoder_start(struct encoder *encoder, const struct block_head *head, uint8_t *bytes)
{
    *encoder = (struct encoder){.head = *head, .next_ns = head->monotonic_ns};
    encoder->bytes = bytes;
    encoder->place = bytes + BLOCK_HEAD_BYTES + strlen(head->host);
}

static void put_entry(struct encoder *encoder, enum entry_kind kind, uint64_t number)
{
    encoder->place = fastclock_put_number(encoder->place, number << 2 | kind);
}

static void put_held(struct encoder *encoder)
{
    const uint64_t epochs = encoder->waiting, total_ns = (uint64_t)encoder->waiting_ns;

    if (epochs == 1) {
        put_entry(encoder, ENTRY_EPOCH, zigzag((int64_t)(encoder->waiting_mult - encoder->mult)));
        encoder->mult = encoder->waiting_mult;
    } else if (epochs > 1) {
        put_entry(encoder, ENTRY_STRAIGHT, epochs);
        encoder->place = fastclock_put_number(encoder->place, total_ns);
        encoder->mult = (total_ns - total_ns * (epochs - 1) / epochs)
                        << (FASTCLOCK_SHIFT - encoder->head.epoch_shift);
    }
    encoder->next_ns = ns_plus(encoder->next_ns, encoder->waiting_ns);
    encoder->waiting = 0;
    encoder->waiting_ns = 0;
}

static void stay_near(struct encoder *encoder, int64_t edge_ns)
{
    const double slack_ns = (double)encoder->head.tolerance_ns - ROUNDING_NS;
    const double least = ((double)edge_ns - slack_ns) / (double)encoder->waiting;
    const double most = ((double)edge_ns + slack_ns) / (double)encoder->waiting;

    if (least > encoder->least_slope)
        encoder->least_slope = least;
    if (most < encoder->most_slope)
        encoder->most_slope = most;
}

/* A line begins and ends on exact times, so lines and blocks meet as the live epochs did. Between
 * two edges both it and the live line are straight, so only the edges need checking. */
static bool extend_held(struct encoder *encoder, int64_t monotonic_ns, int64_t length_ns)
{
    if (encoder->waiting == 0 || encoder->head.tolerance_ns <= ROUNDING_NS)
        return false;

    const int64_t start_ns = ns_minus(monotonic_ns, encoder->next_ns);
    const int64_t total_ns = ns_plus(start_ns, length_ns);
    const double slope = (double)total_ns / (double)(encoder->waiting + 1);
    stay_near(encoder, encoder->waiting_ns);
    stay_near(encoder, start_ns);
    if (slope < encoder->least_slope || slope > encoder->most_slope)
        return false;
    encoder->waiting++;
    encoder->waiting_ns = total_ns;
    return true;
}

bool fastclock_encoder_add(struct encoder *encoder, int64_t monotonic_ns, uint64_t mult)
{
    const int64_t length_ns =
        (int64_t)fastclock_scale(UINT64_C(1) << encoder->head.epoch_shift, mult);

    if (encoder->epochs == BLOCK_MOST_EPOCHS ||
        encoder->bytes + FASTCLOCK_BLOCK_BYTES - encoder->place < SPARE_BYTES)
        return false;
    encoder->epochs++;
    if (extend_held(encoder, monotonic_ns, length_ns))
        return true;
    put_held(encoder);
    if (monotonic_ns != encoder->next_ns)
        put_entry(encoder, ENTRY_NUDGE, zigzag(ns_minus(monotonic_ns, encoder->next_ns)));
    encoder->next_ns = monotonic_ns;
    encoder->waiting = 1;
    encoder->waiting_ns = length_ns;
    encoder->waiting_mult = mult;
    encoder->least_slope = 0;
    encoder->most_slope = UINT32_MAX - 1;
    return true;
}

size_t fastclock_encoder_finish(struct encoder *encoder, uint64_t end)
{
    put_held(encoder);
    encoder->head.end = end;
    encoder->head.bytes = (size_t)(encoder->place - encoder->bytes);
    fastclock_seal_block(&encoder->head, encoder->bytes);
    return encoder->head.bytes;
}
