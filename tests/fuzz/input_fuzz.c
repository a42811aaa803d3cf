/* What fastclockctl convert reads, of any bytes, as a list, a table, JSON lines, a trace or binary
 * values. With no calibration every value is unknown. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ctl/convert/list.h"
#include "ctl/convert/table.h"
#include "fuzz.h"

static size_t count_lines(const char *text, size_t size)
{
    size_t ends = 0;

    for (size_t i = 0; i < size; i++)
        ends += text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'));
    return ends + (size > 0 && !is_line_end(text[size - 1]));
}

/* Returns whether the output is to be the input with its values replaced. */
static bool convert_as(unsigned kind, struct input *input, struct answers *answers)
{
    static const char *const columns[] = {"tsc", "1", "2"};
    struct table table = {.read_row = kind % 8 == 3 ? read_ftrace_row : read_json_row,
                          .notation = {kind & 8, true, false},
                          .count = kind & 16 ? 2 : 1,
                          .names = {columns[kind % 8 % 3], "3"}};

    kind %= 8;
    if (kind < 2)
        convert_list(input, table.notation.is_hex, answers);
    else if (kind == 2)
        convert_binary(input, answers);
    else if (kind == 3 || find_columns(input, &table))
        return convert_table(input, &table, answers), true;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct input input;
    struct answers answers = {.calibration = fastclock_calibration_new(), .place_name = "line"};
    const char *text = (const char *)data + 1;
    char *output = NULL;
    size_t output_size = 0;

    if (size-- > 0) {
        memset(&input, 0, offsetof(struct input, raw));
        input.descriptor = memfd_create("input", MFD_CLOEXEC);
        input.output = open_memstream(&output, &output_size);
        require(pwrite(input.descriptor, text, size, 0) == (ssize_t)size);

        const bool is_in_place = convert_as(data[0], &input, &answers);
        fclose(input.output);
        if (!input.error && !input.decoder && (is_in_place || data[0] % 8 < 2))
            require(count_lines(output, output_size) == count_lines(text, size));
        if (!input.error && is_in_place && answers.unknown.count == 0)
            require(output_size == size && memcmp(output, text, size) == 0);
        input_close(&input);
    }
    free(output);
    fastclock_calibration_free(answers.calibration);
    return 0;
}
