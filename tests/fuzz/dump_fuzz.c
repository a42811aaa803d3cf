/* fastclockctl dump, on any file. */
#include <json.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ctl/status/dump.h"
#include "ctl/status/observe.h"
#include "fuzz.h"

static enum fastclock_reason read_as_file(const uint8_t *data, size_t size,
                                          struct fastclock_segment *segment)
{
    const int descriptor = memfd_create("segment", MFD_CLOEXEC);
    char path[64];

    require(write(descriptor, data, size) == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    const enum fastclock_reason reason = read_segment(path, segment);
    close(descriptor);
    return reason;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fastclock_segment segment;

    /* Dumped even if it is refused, so that every input reaches the printing. */
    require(read_as_file(data, size, &segment) != FASTCLOCK_REASON_FAST || size > sizeof segment);
    for (int json = 0; json <= 1; json++) {
        char *text = NULL;
        size_t length = 0;
        FILE *stream = open_memstream(&text, &length);
        dump_segment(&segment, json, stream);
        fclose(stream);
        require(!strchr(text, '\033'));

        if (json) {
            json_tokener *parser = json_tokener_new();
            json_tokener_set_flags(parser, JSON_TOKENER_VALIDATE_UTF8);
            json_object *parsed = json_tokener_parse_ex(parser, text, (int)length);
            require(parsed);
            json_object_put(parsed);
            json_tokener_free(parser);
        }
        free(text);
    }
    return 0;
}
