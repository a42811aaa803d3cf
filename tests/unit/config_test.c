#include "common/text.h"
#include "daemon/config/settings.h"
#include "testing.h"

static struct config_error error;

static void expect_same(const struct settings *a, const struct settings *b)
{
    assert_int_equal(a->cpu, b->cpu);
    assert_int_equal(a->policy, b->policy);
    assert_int_equal(a->epoch_ns, b->epoch_ns);
    assert_int_equal(a->coarse_interval_ns, b->coarse_interval_ns);
    assert_int_equal(a->history_ns, b->history_ns);
}

static void expect_clean_meaning(const char *bytes, size_t size)
{
    const struct settings clean = {1, POLICY_FORCE, 8 * NS_PER_MS, NS_PER_MS, 90 * NS_PER_S};
    struct settings settings = default_settings;

    if (!config_parse(bytes, size, &settings, &error))
        fail_msg("line %d: %s", error.line, error.text);
    expect_same(&settings, &clean);
}

TEST(a_file_as_people_save_it_means_the_same_as_a_clean_one)
{
    const char *const files[] = {
        "[Clock]\nCPU=1\nCounter=force\nEpoch=8ms\nCoarseInterval=1ms\nHistory=90s\n",
        "\xef\xbb\xbf[Clock]\r\nCPU=1\r\nCounter=force\r\nEpoch=8ms\r\nCoarseInterval="
        "1ms\r\nHistory=90s",
        "[Clock]\rCPU=1\rCounter=force\rEpoch=8ms\rCoarseInterval=1ms\rHistory=90s\r",
        "[clock]\ncpu=1\nCOUNTER=Force\nepoch=8MS\ncoarseinterval=1 Ms\nhistory=1min 30s\n",
        " [ Clock ] \n\n  CPU = 1 \n\tCounter\t=\tforce\n  Epoch= 8 ms\n CoarseInterval =1000us\n "
        "History = 1.5min\n",
        "[Clock]\nCPU=\"1\"\nCounter='force'\nEpoch=\" 8 ms "
        "\"\nCoarseInterval=\u201c1ms\u201d\nHistory=\"90s\" # x\n",
        "# top\n[Clock] ; here\nCPU=1 # "
        "one\nCounter=force;f\nEpoch=8ms#\n;CPU=2\nCoarseInterval=1000\u00b5s\nHistory=90\u00a0s\n",
        "[Clock]\nCPU=0\nEpoch=\nCounter=force\n[Clock]\nCPU=1\nEpoch=8ms\nCoarseInterval=."
        "001s\nHistory=90 seconds\n",
    };
    char wide[512] = "\xff\xfe";

    for (size_t i = 0; i < COUNT_OF(files); i++)
        expect_clean_meaning(files[i], strlen(files[i]));
    for (size_t i = 0; files[0][i]; i++)
        wide[2 + 2 * i] = files[0][i];
    expect_clean_meaning(wide, 2 + 2 * strlen(files[0]));
    /* An emoji in a comment, and then a key that must still be read. */
    memmove(wide + 10, wide + 2, sizeof wide - 10);
    memcpy(wide + 2, (const char[]){'#', 0, 0x3d, (char)0xd8, 0x00, (char)0xde, '\n', 0}, 8);
    expect_clean_meaning(wide, 10 + 2 * strlen(files[0]));
}

TEST(an_empty_value_restores_the_default)
{
    const char file[] = "[Clock]\nCPU=\nCounter=\nEpoch=\nCoarseInterval=\nHistory=\n";
    struct settings settings = {3, POLICY_OFF, 2 * NS_PER_MS, NS_PER_MS, NS_PER_S};

    assert_true(config_parse(file, strlen(file), &settings, &error));
    expect_same(&settings, &default_settings);
}

TEST(a_mistake_gets_its_line_and_what_is_allowed_and_changes_nothing)
{
    const struct {
        const char *file, *message;
        int line;
    } mistakes[] = {
        {"[Clock]\nCPU=1\nEpok=8ms\n", "unknown key 'Epok'; the keys are CPU, Counter", 3},
        {"[Clock]\r\n\r\nCounter=maybe\r\n", "Counter=maybe is not allowed; use auto, force or off",
         3},
        {"[Clock]\nEpoch=8\n", "2ms to 100ms, with its unit", 2},
        {"[Clock]\nEpoch=1ms\n", "2ms to 100ms", 2},
        {"[Clock]\nEpoch=-8ms\n", "2ms to 100ms", 2},
        {"[Clock]\nEpoch=2,5ms\n", "Epoch=2,5ms is not allowed", 2},
        {"[Clock]\nEpoch=1e1ms\n", "not allowed", 2},
        {"[Clock]\nEpoch=\"8ms\n", "not allowed", 2},
        {"[Clock]\nHistory=1M\n", "1s to 1h", 2},
        {"[Clock]\nHistory=99999999999999999999999h\n", "1s to 1h", 2},
        {"[Clock]\nCoarseInterval=1us\n", "off or a time from 100us", 2},
        {"[Clock]\nCPU=0-3\n", "one CPU's number", 2},
        {"[Clock]\nCPU=4294967297\n", "0 to 8191", 2},
        {"CPU=1\n", "must come after [Clock]", 1},
        {"[Clok]\nCPU=1\n", "unknown section [Clok]", 2},
        {"[Clock] CPU=1\n", "stand alone", 1},
        {"[Clock\nCPU=1\n", "expected [Clock] or Key=Value", 1},
        {"[Clock]\nCPU 1\nEpoch=never\n", "expected [Clock] or Key=Value", 2},
    };

    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        struct settings settings = default_settings;
        assert_false(config_parse(mistakes[i].file, strlen(mistakes[i].file), &settings, &error));
        assert_contains(error.text, mistakes[i].message);
        assert_int_equal(error.line, mistakes[i].line);
        expect_same(&settings, &default_settings);
    }
}

TEST(size_has_its_limits_but_a_comment_may_be_long)
{
    static char file[CONFIG_MAX_BYTES + 1] = "[Clock]\nCPU=1 #";
    struct settings settings = default_settings;
    const size_t comment = strlen(file) - 1;

    assert_false(config_parse(file, 100, &settings, &error));
    assert_contains(error.text, "not text");
    memset(file + comment + 1, 'x', sizeof file - comment - 1);
    assert_true(config_parse(file, CONFIG_MAX_BYTES, &settings, &error));
    assert_int_equal(settings.cpu, 1);
    assert_false(config_parse(file, CONFIG_MAX_BYTES + 1, &settings, &error));
    assert_contains(error.text, "64 KiB");
    file[comment] = 'x';
    assert_false(config_parse(file, 1000, &settings, &error));
    assert_contains(error.text, "longer than");
    assert_int_equal(error.line, 2);
}

TEST(text_from_users_cannot_break_a_line_or_utf8)
{
    char out[64];

    read_text_as_utf8();
    assert_string_equal(printable_text("a\n\033[1m\u00e9\xff\xc2\x9b", out, sizeof out),
                        "a\\x0a\\x1b[1m\u00e9\\xff\\xc2\\x9b");
    assert_string_equal(utf8_text("a\n\xed\xa0\x80\xe2\x82", out, sizeof out),
                        "a\n\\xed\\xa0\\x80\\xe2\\x82");
    assert_string_equal(printable_text("\u20ac\u20ac\u20ac", out, 9), "\u20ac\u20ac");
}
