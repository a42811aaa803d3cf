/* The list that fastclockctl convert reads, of any bytes. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ctl/calibration/list.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct list list = {memfd_create("list", MFD_CLOEXEC), stdout};
    struct list_line line;
    size_t lines = 0, ends = 0;

    require(pwrite(list.descriptor, data, size, 0) == (ssize_t)size);
    while (list_next(&list, &line)) {
        require(line.number == ++lines && strlen(line.text) <= LONGEST_LINE);
        require(line.kind != LINE_BAD || line.fault);
        require(line.kind != LINE_VALUE ||
                strspn(line.text, "0123456789abcdefxABCDEFX") == strlen(line.text));
    }
    /* The output stays in step with the input. */
    for (size_t i = 0; i < size; i++)
        ends += data[i] == '\r' || (data[i] == '\n' && (i == 0 || data[i - 1] != '\r'));
    require(list.encoding != BYTES ||
            lines == ends + (size > 0 && data[size - 1] != '\n' && data[size - 1] != '\r'));
    close(list.descriptor);
    return 0;
}
