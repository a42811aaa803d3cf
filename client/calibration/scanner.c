#include "scanner.h"

#include <errno.h>
#include <unistd.h>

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
