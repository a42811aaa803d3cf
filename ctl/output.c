#include "output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/text.h"

bool is_terminal(FILE *stream)
{
    const char *terminal = getenv("TERM");

    return isatty(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

int terminal_columns(void)
{
    struct winsize size;

    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void print_in(enum colour colour, const char *format, ...)
{
    const char *no_colour = getenv("NO_COLOR");
    const bool coloured = colour != NO_COLOUR && is_terminal(stdout) && !(no_colour && *no_colour);
    va_list arguments;

    if (coloured)
        printf("\033[%dm", (int)colour);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    if (coloured)
        fputs("\033[0m", stdout);
}

void complain(const char *format, ...)
{
    char raw[1024], message[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    fprintf(stderr, "fastclockctl: %s\n", printable_text(raw, message, sizeof message));
}

/* A full disk or a closed pipe shows only when the output is flushed. */
int flush_output(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    complain("cannot write the output: %s", strerror(errno));
    return EXIT_FAILURE;
}

const char *rfc3339_text(int64_t ns, enum fastclock_precision precision,
                         char out[FASTCLOCK_RFC3339_BYTES])
{
    static struct fastclock_formatter formatter;

    formatter.options.precision = (int32_t)precision;
    fastclock_format_rfc3339(&formatter, ns, out);
    return out;
}

void put_text(json_object *object, const char *key, const char *text)
{
    char valid[8192];

    json_object_object_add(object, key,
                           json_object_new_string(utf8_text(text, valid, sizeof valid)));
}

void put_int(json_object *object, const char *key, int64_t value)
{
    json_object_object_add(object, key, json_object_new_int64(value));
}

void put_uint(json_object *object, const char *key, uint64_t value)
{
    char text[24];

    /* Older json-c has no unsigned type, but prints a number as whatever text comes with it. */
    snprintf(text, sizeof text, "%" PRIu64, value);
    json_object_object_add(object, key, json_object_new_double_s((double)value, text));
}

void put_bool(json_object *object, const char *key, bool value)
{
    json_object_object_add(object, key, json_object_new_boolean(value));
}

void put_decimal(json_object *object, const char *key, double value)
{
    char text[48];

    snprintf(text, sizeof text, "%.3f", value);
    json_object_object_add(object, key, json_object_new_double_s(value, text));
}

void put_null(json_object *object, const char *key)
{
    json_object_object_add(object, key, NULL);
}

json_object *put_object(json_object *object, const char *key)
{
    json_object *inner = json_object_new_object();

    json_object_object_add(object, key, inner);
    return inner;
}

json_object *put_array(json_object *object, const char *key)
{
    json_object *array = json_object_new_array();

    json_object_object_add(object, key, array);
    return array;
}

json_object *append_object(json_object *array)
{
    json_object *object = json_object_new_object();

    json_object_array_add(array, object);
    return object;
}

void print_json(json_object *object, bool one_line, FILE *stream)
{
    const int layout = one_line ? 0 : JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED;

    fprintf(stream, "%s\n",
            json_object_to_json_string_ext(object, layout | JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(object);
}
