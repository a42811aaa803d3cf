/* Reads the configuration file into settings. */
#include "settings.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <ini.h>
#include <stdarg.h>
#include <strings.h>

#include "common/cleanup.h"

#define SECTION "Clock"
#define BLANKS " \t"
#define UTF8_BOM "\xef\xbb\xbf"

struct parser {
    char *rest;
    int line;
    struct settings settings;
    struct config_error *error;
};

__attribute__((format(printf, 3, 4))) static bool fail(struct config_error *error, int line,
                                                       const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    error->line = line;
    return false;
}

static char *trim(char *text)
{
    size_t length = strlen(text += strspn(text, BLANKS));

    while (length > 0 && strchr(BLANKS, text[length - 1]))
        text[--length] = '\0';
    return text;
}

/* Feeds inih. No value holds # or ;, so either starts a comment anywhere. Indentation goes, since
 * inih would take an indented line to continue the one above. */
static char *next_line(char *out, int size, void *context)
{
    struct parser *parser = context;
    char *line = parser->rest;

    if (!*line || parser->error->text[0])
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    parser->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    *end = '\0';
    parser->line++;

    line[strcspn(line, "#;")] = '\0';
    line = trim(line);
    if (strlen(line) + 2 > (size_t)size) {
        fail(parser->error, parser->line, "the line is longer than %d bytes", size - 2);
        return NULL;
    }
    /* inih would drop what follows a section's name. */
    const char *bracket = line[0] == '[' ? strchr(line, ']') : NULL;
    if (bracket && bracket[1]) {
        fail(parser->error, parser->line, "a section's name must stand alone on its line");
        return NULL;
    }
    snprintf(out, (size_t)size, "%s\n", line);
    return out;
}

static char *unquote(char *value)
{
    static const char *const pairs[][2] = {
        {"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};
    const size_t length = strlen(value);

    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const size_t mark = strlen(pairs[i][0]);
        if (length >= 2 * mark && strncmp(value, pairs[i][0], mark) == 0 &&
            strcmp(value + length - mark, pairs[i][1]) == 0) {
            value[length - mark] = '\0';
            return trim(value + mark);
        }
    }
    return value;
}

static int take_key(void *context, const char *section, const char *key, const char *value)
{
    struct parser *parser = context;
    char copy[256];

    snprintf(copy, sizeof copy, "%s", section);
    if (!*section)
        return fail(parser->error, parser->line, "%s= must come after [" SECTION "]", key);
    if (strcasecmp(trim(copy), SECTION) != 0)
        return fail(parser->error, parser->line,
                    "%s= is in the unknown section [%s]; the only one is [" SECTION "]", key,
                    section);

    for (enum setting setting = 0; setting < SETTINGS; setting++) {
        const struct setting_name *name = &setting_names[setting];
        if (strcasecmp(key, name->key) != 0)
            continue;
        snprintf(copy, sizeof copy, "%s", value);
        return settings_set(&parser->settings, setting, unquote(copy)) ||
               fail(parser->error, parser->line, "%s=%s is not allowed; use %s", name->key, value,
                    name->allowed);
    }

    size_t used = 0;
    for (enum setting setting = 0; setting < SETTINGS; setting++)
        used += (size_t)snprintf(copy + used, sizeof copy - used, "%s%s", used ? ", " : "",
                                 setting_names[setting].key);
    return fail(parser->error, parser->line, "unknown key '%s'; the keys are %s", key, copy);
}

/* Windows editors save as UTF-16, with a mark. It is read as UCS-2, since iconv needs a module for
 * UTF-16 that small systems lack. That drops an emoji, which only a comment would hold.
 * Returns the size in UTF-8, which is at most twice `size`. */
static size_t to_utf8(const char *bytes, size_t size, char *out)
{
    const bool is_big_endian = size >= 2 && memcmp(bytes, "\xfe\xff", 2) == 0;
    size_t room = 2 * size;
    char *end = out;

    if (size < 2 || size % 2 != 0 || (!is_big_endian && memcmp(bytes, "\xff\xfe", 2) != 0)) {
        memcpy(out, bytes, size);
        return size;
    }

    iconv_t converter = iconv_open("UTF-8//IGNORE", is_big_endian ? "UCS-2BE" : "UCS-2LE");
    if ((intptr_t)converter == -1)
        return size;
    iconv(converter, (char **)&bytes, &size, &end, &room);
    iconv_close(converter);
    return (size_t)(end - out);
}

/* Text pasted from a web page brings these along, and no editor shows them. */
static void blank_invisible_marks(char *text)
{
    static const char *const marks[] = {UTF8_BOM, "\u00a0", "\u202f", "\u200b"};

    for (size_t i = 0; i < COUNT_OF(marks); i++)
        for (char *mark = text; (mark = strstr(mark, marks[i]));)
            memset(mark, ' ', strlen(marks[i]));
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see AUTO_FREE
bool config_parse(const char *bytes, size_t size, struct settings *settings,
                  struct config_error *error)
{
    *error = (struct config_error){0};
    if (size > CONFIG_MAX_BYTES)
        return fail(error, 0, "the file is larger than 64 KiB");

    AUTO_FREE char *text = calloc(2 * size + 1, 1);
    if (!text)
        return fail(error, 0, "out of memory");
    if (to_utf8(bytes, size, text) != strlen(text))
        return fail(error, 0, "the file is not text; save it as UTF-8");
    blank_invisible_marks(text);

    struct parser parser = {.rest = text, .settings = *settings, .error = error};
    const int first_bad_line = ini_parse_stream(next_line, &parser, take_key, &parser);
    if (first_bad_line != 0 && first_bad_line != error->line)
        return fail(error, first_bad_line, "expected [" SECTION "] or Key=Value");
    if (error->text[0])
        return false;
    *settings = parser.settings;
    return true;
}

bool config_load(const char *path, bool may_be_missing, struct settings *settings,
                 struct config_error *error)
{
    /* O_NONBLOCK for the open alone: a FIFO with no writer must not hang the daemon. */
    AUTO_CLOSE const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return (errno == ENOENT && may_be_missing) ||
               fail(error, 0, "cannot open it: %s", strerror(errno));
    fcntl(descriptor, F_SETFL, 0);

    AUTO_FREE char *bytes = malloc(CONFIG_MAX_BYTES + 1);
    size_t size = 0;
    ssize_t more = 1;
    if (!bytes)
        return fail(error, 0, "out of memory");
    while (size <= CONFIG_MAX_BYTES &&
           (more = read(descriptor, bytes + size, CONFIG_MAX_BYTES + 1 - size)) > 0)
        size += (size_t)more;
    if (more < 0)
        return fail(error, 0, "cannot read it: %s", strerror(errno));
    return config_parse(bytes, size, settings, error);
}
// NOLINTEND(clang-analyzer-unix.Malloc)
