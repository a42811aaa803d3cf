#include "block.h"

/* Where each field of the head lies. The first four are the same in every version. */
enum {
    AT_VERSION = 7,
    AT_CHECKSUM = 8,
    AT_BYTES = 12,
    AT_BOOT_ID = 16,
    AT_FIRST = 32,
    AT_END = 40,
    AT_MONOTONIC = 48,
    AT_OFFSET = 56,
    AT_TOLERANCE = 64,
    AT_EPOCH_SHIFT = 68,
    AT_HOST_BYTES = 69
};

#define LONGEST_EPOCH_SHIFT 31
/* So that no time can be taken for one of the values that mean "none", and no sum overflows. */
#define FURTHEST_NS (INT64_C(1) << 62)

/* A CRC is linear, so what a nibble adds to it is the sum of what its four bits add. */
#define NIBBLE_TABLE(a, b, c, d)                                                                \
    {                                                                                           \
        0, a, b, (a) ^ (b), c, (a) ^ (c), (b) ^ (c), (a) ^ (b) ^ (c), d, (a) ^ (d), (b) ^ (d),  \
            (a) ^ (b) ^ (d), (c) ^ (d), (a) ^ (c) ^ (d), (b) ^ (c) ^ (d), (a) ^ (b) ^ (c) ^ (d) \
    }

/* zlib's CRC-32, which goes on from `crc`. It takes four bytes at a time, so that eight look-ups
 * need not wait for each other. */
static uint32_t crc_of(uint32_t crc, const uint8_t *bytes, size_t size)
{
    /* Each bit of a word, after 32 steps of the polynomial 0xedb88320. */
    static const uint32_t tables[8][16] = {
        NIBBLE_TABLE(0xb8bc6765, 0xaa09c88b, 0x8f629757, 0xc5b428ef),
        NIBBLE_TABLE(0x5019579f, 0xa032af3e, 0x9b14583d, 0xed59b63b),
        NIBBLE_TABLE(0x01c26a37, 0x0384d46e, 0x0709a8dc, 0x0e1351b8),
        NIBBLE_TABLE(0x1c26a370, 0x384d46e0, 0x709a8dc0, 0xe1351b80),
        NIBBLE_TABLE(0x191b3141, 0x32366282, 0x646cc504, 0xc8d98a08),
        NIBBLE_TABLE(0x4ac21251, 0x958424a2, 0xf0794f05, 0x3b83984b),
        NIBBLE_TABLE(0x77073096, 0xee0e612c, 0x076dc419, 0x0edb8832),
        NIBBLE_TABLE(0x1db71064, 0x3b6e20c8, 0x76dc4190, 0xedb88320),
    };

    crc = ~crc;
    for (; size >= 4; bytes += 4, size -= 4) {
        const uint32_t word =
            crc ^ (uint32_t)(bytes[0] | bytes[1] << 8 | bytes[2] << 16) ^ (uint32_t)bytes[3] << 24;
        crc = 0;
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            crc ^= tables[i][word >> 4 * i & 15];
    }
    for (; size > 0; size--) {
        crc ^= *bytes++;
        crc = crc >> 8 ^ tables[6][crc & 15] ^ tables[7][crc >> 4 & 15];
    }
    return ~crc;
}

uint32_t fastclock_block_checksum(const uint8_t *bytes, size_t size)
{
    return crc_of(crc_of(0, bytes, AT_CHECKSUM), bytes + AT_BYTES, size - AT_BYTES);
}

static void put_field(uint8_t *place, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        place[i] = (uint8_t)(value >> 8 * i);
}

static uint64_t get_field(const uint8_t *place, size_t size)
{
    uint64_t value = 0;

    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)place[i] << 8 * i;
    return value;
}

uint8_t *fastclock_put_number(uint8_t *place, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *place++ = (uint8_t)(number | 0x80);
    *place++ = (uint8_t)number;
    return place;
}

static bool get_number(const uint8_t **place, const uint8_t *end, uint64_t *number)
{
    *number = 0;
    for (unsigned shift = 0; shift < 64 && *place < end; shift += 7) {
        const uint8_t byte = *(*place)++;
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static uint64_t unzigzag(uint64_t number)
{
    return number >> 1 ^ (number & 1 ? UINT64_MAX : 0);
}

void fastclock_seal_block(const struct block_head *head, uint8_t *bytes)
{
    memcpy(bytes, FASTCLOCK_BLOCK_MAGIC,
           BLOCK_MAGIC_BYTES); // NOLINT(bugprone-not-null-terminated-result)
    bytes[AT_VERSION] = BLOCK_VERSION;
    put_field(bytes + AT_BYTES, head->bytes, 4);
    memcpy(bytes + AT_BOOT_ID, head->boot_id, sizeof head->boot_id);
    put_field(bytes + AT_FIRST, head->first, 8);
    put_field(bytes + AT_END, head->end, 8);
    put_field(bytes + AT_MONOTONIC, (uint64_t)head->monotonic_ns, 8);
    put_field(bytes + AT_OFFSET, (uint64_t)head->offset_ns, 8);
    put_field(bytes + AT_TOLERANCE, head->tolerance_ns, 4);
    bytes[AT_EPOCH_SHIFT] = (uint8_t)head->epoch_shift;
    bytes[AT_HOST_BYTES] = (uint8_t)strlen(head->host);
    memcpy(bytes + BLOCK_HEAD_BYTES, head->host, bytes[AT_HOST_BYTES]);
    put_field(bytes + AT_CHECKSUM, fastclock_block_checksum(bytes, head->bytes), 4);
}

static bool read_head(const uint8_t *bytes, size_t size, struct block_head *head)
{
    if (size < BLOCK_HEAD_BYTES || bytes[AT_HOST_BYTES] > LONGEST_HOST ||
        size - BLOCK_HEAD_BYTES < bytes[AT_HOST_BYTES])
        return false;
    *head = (struct block_head){
        .bytes = size,
        .first = get_field(bytes + AT_FIRST, 8),
        .end = get_field(bytes + AT_END, 8),
        .monotonic_ns = (int64_t)get_field(bytes + AT_MONOTONIC, 8),
        .offset_ns = (int64_t)get_field(bytes + AT_OFFSET, 8),
        .tolerance_ns = (uint32_t)get_field(bytes + AT_TOLERANCE, 4),
        .epoch_shift = bytes[AT_EPOCH_SHIFT],
    };
    memcpy(head->boot_id, bytes + AT_BOOT_ID, sizeof head->boot_id);
    memcpy(head->host, bytes + BLOCK_HEAD_BYTES, bytes[AT_HOST_BYTES]);
    return head->first < head->end && head->epoch_shift <= LONGEST_EPOCH_SHIFT &&
           head->offset_ns > -FURTHEST_NS;
}

struct decoder {
    struct block *block;
    size_t count, wanted;
    int64_t next_ns;
    uint64_t mult;
};

static bool add_epoch(struct decoder *decoder)
{
    const unsigned shift = decoder->block->head.epoch_shift;
    int64_t latest_realtime_ns;

    if (decoder->count == decoder->wanted || decoder->mult > UINT64_MAX >> shift ||
        (uint64_t)decoder->next_ns >= FURTHEST_NS ||
        __builtin_add_overflow(decoder->next_ns + UINT32_MAX, decoder->block->head.offset_ns,
                               &latest_realtime_ns))
        return false;
    decoder->block->epochs[decoder->count].monotonic_ns = decoder->next_ns;
    decoder->block->epochs[decoder->count++].mult = decoder->mult;
    decoder->next_ns += (int64_t)fastclock_scale(UINT64_C(1) << shift, decoder->mult);
    return true;
}

static bool add_straight(struct decoder *decoder, uint64_t epochs, uint64_t total_ns)
{
    if (epochs == 0 || epochs > BLOCK_MOST_EPOCHS || total_ns / epochs >= UINT32_MAX)
        return false;
    for (uint64_t i = 0; i < epochs; i++) {
        const uint64_t length_ns = total_ns * (i + 1) / epochs - total_ns * i / epochs;
        decoder->mult = length_ns << (FASTCLOCK_SHIFT - decoder->block->head.epoch_shift);
        if (!add_epoch(decoder))
            return false;
    }
    return true;
}

static bool read_entry(struct decoder *decoder, const uint8_t **place, const uint8_t *end)
{
    uint64_t number, total_ns;

    if (!get_number(place, end, &number))
        return false;
    switch (number & 3) {
    case ENTRY_EPOCH:
        decoder->mult += unzigzag(number >> 2);
        return add_epoch(decoder);
    case ENTRY_NUDGE:
        decoder->next_ns = fastclock_add(decoder->next_ns, unzigzag(number >> 2));
        return true;
    case ENTRY_STRAIGHT:
        return get_number(place, end, &total_ns) && add_straight(decoder, number >> 2, total_ns);
    default:
        return false;
    }
}

static bool read_entries(const uint8_t *place, const uint8_t *end, struct block *block)
{
    const struct block_head *head = &block->head;
    const uint64_t last =
        ((head->end - 1) >> head->epoch_shift) - (head->first >> head->epoch_shift);
    struct decoder decoder = {block, .wanted = (size_t)last + 1, .next_ns = head->monotonic_ns};

    if (last >= BLOCK_MOST_EPOCHS)
        return false;
    while (place < end)
        if (!read_entry(&decoder, &place, end))
            return false;
    return decoder.count == decoder.wanted;
}

enum block_state fastclock_read_block(const uint8_t *bytes, size_t size, struct block *block)
{
    if (size < AT_BOOT_ID || memcmp(bytes, FASTCLOCK_BLOCK_MAGIC, BLOCK_MAGIC_BYTES) != 0)
        return BLOCK_BROKEN;

    const size_t length = (size_t)get_field(bytes + AT_BYTES, 4);
    if (length < AT_BOOT_ID || length > size || length > FASTCLOCK_BLOCK_BYTES ||
        get_field(bytes + AT_CHECKSUM, 4) != fastclock_block_checksum(bytes, length))
        return BLOCK_BROKEN;
    if (bytes[AT_VERSION] > BLOCK_VERSION)
        return BLOCK_NEWER;
    return bytes[AT_VERSION] == BLOCK_VERSION && read_head(bytes, length, &block->head) &&
                   read_entries(bytes + BLOCK_HEAD_BYTES + bytes[AT_HOST_BYTES], bytes + length,
                                block)
               ? BLOCK_WHOLE
               : BLOCK_BROKEN;
}

struct fastclock_stretch fastclock_block_stretch(const struct block *block,
                                                 enum fastclock_clock clock, uint64_t counter)
{
    const struct block_head *head = &block->head;
    const uint64_t mask = (UINT64_C(1) << head->epoch_shift) - 1, begin = counter & ~mask;
    const size_t epoch =
        (size_t)((counter >> head->epoch_shift) - (head->first >> head->epoch_shift));
    const uint64_t first = begin > head->first ? begin : head->first;
    const uint64_t last = (counter | mask) < head->end ? counter | mask : head->end - 1;

    return (struct fastclock_stretch){first, last - first + 1, begin, block->epochs[epoch].mult,
                                      block->epochs[epoch].monotonic_ns +
                                          (clock == FASTCLOCK_REALTIME ? head->offset_ns : 0)};
}
