#include "common/ns.h"

static const struct {
    const char *name;
    const char *text;
} reasons[] = {
    [FASTCLOCK_REASON_FAST] = {"fast", "reads come from the counter"},
    [FASTCLOCK_REASON_DISABLED] = {"disabled", "FASTCLOCK_SEGMENT is empty"},
    [FASTCLOCK_REASON_UNSUPPORTED] = {"unsupported", "this architecture has no known counter"},
    [FASTCLOCK_REASON_SEGMENT_MISSING] = {"segment_missing", "the segment is missing"},
    [FASTCLOCK_REASON_SEGMENT_UNREADABLE] = {"segment_unreadable", "the segment cannot be read"},
    [FASTCLOCK_REASON_SEGMENT_NOT_A_FILE] = {"segment_not_a_file",
                                             "the segment is not a regular file"},
    [FASTCLOCK_REASON_SEGMENT_SHORT] = {"segment_short", "the segment is empty or too short"},
    [FASTCLOCK_REASON_SEGMENT_FOREIGN] = {"segment_foreign", "the file is not a fastclock segment"},
    [FASTCLOCK_REASON_SEGMENT_NEWER] = {"segment_newer",
                                        "the segment's layout is newer than this library"},
    [FASTCLOCK_REASON_SEGMENT_WRITABLE] = {"segment_writable",
                                           "users other than its owner can write the segment"},
    [FASTCLOCK_REASON_NO_RESOURCES] = {"no_resources",
                                       "the process is out of descriptors or address space"},
    [FASTCLOCK_REASON_CLOCKS_DISAGREE] = {"clocks_disagree",
                                          "the segment disagrees with this process's clocks"},
    [FASTCLOCK_REASON_DAEMON_SILENT] = {"daemon_silent", "the daemon is stopped, stalled or dead"},
    [FASTCLOCK_REASON_CALIBRATING] = {"calibrating", "the daemon has not published this epoch"},
    [FASTCLOCK_REASON_COUNTER_OFF] = {"counter_off", "the daemon runs with Counter=off"},
    [FASTCLOCK_REASON_COUNTER_UNFIT] = {"counter_unfit", "the daemon finds the counter unfit"},
    [FASTCLOCK_REASON_TEST_CLOCK] = {"test_clock", "a test has taken over this process's clock"},
    [FASTCLOCK_REASON_UNKNOWN_FLAG] = {"unknown_flag",
                                       "this library does not know one of the flags"},
};

const char *fastclock_reason_name(enum fastclock_reason reason)
{
    return (size_t)reason < COUNT_OF(reasons) ? reasons[reason].name : "unknown";
}

const char *fastclock_reason_text(enum fastclock_reason reason)
{
    return (size_t)reason < COUNT_OF(reasons) ? reasons[reason].text : "the reason is unknown";
}
