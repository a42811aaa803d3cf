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
