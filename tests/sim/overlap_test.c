/* True time when faults come together. Each seed draws two or three, and overlaps them at random
 * moments. live_for checks every read against the truth, except while nothing on the host could yet
 * have shown a fault; and true time must be back once the faults have ended. Afterwards the audit
 * must call no second better than it was. */
#include "ctl/audit/timeline.h"
#include "ctl/utc_log/rows.h"
#include "mixture.h"
#include "world.h"

#define SETTLING_NS SECONDS(60)
#define MOST_FAULTS 3
#define STEP_NS (50 * NS_PER_MS)
/* A fall is announced within this, and a pause shows in the RTC. */
#define ANNOUNCING_NS (ANNOUNCE_INTERVAL_NS + SECONDS(12) / 10)
#define PAUSE_SHOWS_NS (SECONDS(12) / 10)
/* In this long, a source that is well and is being asked gives a new sample. */
#define SAMPLING_NS SECONDS(36)

enum kind {
    FALL,
    WRONG_GRANDMASTER,
    WRONG_SERVERS,
    SUDDEN_QUEUE,
    GROWING_QUEUE,
    LEAP,
    NEW_GRANDMASTER,
    SILENT_PTP4L,
    SILENT_CHRONY,
    RESTART_OF_PTP4L,
    RESTART_OF_CHRONY,
    RESTART_OF_FASTCLOCKD,
    STEP,
    PAUSE,
    RELOAD,
    KINDS
};

struct fault {
    enum kind kind;
    int64_t begin_ns, end_ns;
    bool has_begun, has_ended;
};

static struct scenario {
    struct fault faults[MOST_FAULTS];
    int count;
    int active[KINDS];
    bool has_chrony;

    /* What the host can know. A wrong source shows only against the other's samples. */
    bool has_lie, is_lie_shown, lacks_samples, could_miss_lie;
    int64_t undisturbed_since_ns;
    int64_t fall_unheard_until_ns, pause_unseen_until_ns;
} now;

/* A seed's time lies round this midnight, and within so many seconds of it. */
#define MIDNIGHT_S (20000 * DAY_S)
#define REACH_S 600

static struct recording {
    struct row_gatherer gatherer;
    int64_t away_from_ns, away_until_ns; /* the recorder is killed for this long */
    uint64_t written_position;
    /* By the wall clock's second: how far that really was from UTC, and the most that a read said.
     */
    int64_t real_error_ns[2 * REACH_S], read_error_ns[2 * REACH_S];
} recording;
static struct timeline timeline;

static void note_read(const struct fastclock_interval *interval, int64_t realtime_ns)
{
    const int64_t i = realtime_ns / NS_PER_S - MIDNIGHT_S + REACH_S;

    assert_between(i, 0, 2 * REACH_S - 1);
    recording.real_error_ns[i] =
        later_of(recording.real_error_ns[i], llabs(realtime_ns - utc_now_ns()));
    if (interval->latest_ns != INT64_MAX)
        recording.read_error_ns[i] =
            later_of(recording.read_error_ns[i], later_of(interval->latest_ns - realtime_ns,
                                                          realtime_ns - interval->earliest_ns));
}

static bool keep_row(void *unused, const struct log_row *row)
{
    const enum row_state state = row->is_withdrawal                           ? ROW_WITHDRAWN
                                 : row->worst.state == FASTCLOCK_SYNC_UNKNOWN ? ROW_UNKNOWN
                                                                              : ROW_KNOWN;

    (void)unused;
    timeline_add(&timeline, (row->start_s + row->seconds - 1) / DAY_S,
                 &(struct audit_row){row->start_s, row->seconds, state, row->worst.error_ns});
    if (!row->is_withdrawal)
        recording.written_position = row->position;
    return true;
}

static void live_and_record(int64_t duration_ns)
{
    for (const int64_t end_ns = machine.now_ns + duration_ns; machine.now_ns < end_ns;) {
        const int64_t second = machine.now_ns / NS_PER_S;

        live_for(STEP_NS);
        if (machine.now_ns >= recording.away_from_ns && machine.now_ns < recording.away_until_ns)
            recording.gatherer = (struct row_gatherer){recording.written_position};
        else if (machine.now_ns / NS_PER_S != second)
            gather_rows(&recording.gatherer, &machine.segment->errors, keep_row, NULL);
    }
}

static void expect_no_second_to_be_called_better_than_it_was(void)
{
    int64_t known_s = 0;

    for (int64_t i = 0; i < INT64_C(2) * REACH_S; i++) {
        struct second *second = second_at(&timeline, MIDNIGHT_S - REACH_S + i);
        const bool is_known = kind_of(second, INT64_MAX) == WITHIN;

        known_s += is_known;
        if (is_known && second->error_ns < recording.read_error_ns[i])
            broken("second %d is said to be within %lld ns, but a read said %lld", (int)i - REACH_S,
                   (long long)second->error_ns, (long long)recording.read_error_ns[i]);
        /* A lie that no other sample ever met has shown nothing. */
        if (is_known && second->error_ns < recording.real_error_ns[i] &&
            !(now.has_lie && now.could_miss_lie))
            broken("second %d is said to be within %lld ns, but was %lld ns off", (int)i - REACH_S,
                   (long long)second->error_ns, (long long)recording.real_error_ns[i]);
        *second = (struct second){0};
    }
    if (known_s < 5)
        broken("the audit knows almost no time");
}

static bool is_lie(enum kind kind)
{
    return kind == WRONG_GRANDMASTER || kind == WRONG_SERVERS;
}

/* Nothing can tell which of two wrong sources to doubt, and one fault of a kind is enough. */
static bool may_add(enum kind kind)
{
    for (int i = 0; i < now.count; i++)
        if (now.faults[i].kind == kind || (is_lie(kind) && is_lie(now.faults[i].kind)))
            return false;
    return true;
}

/* The first lasts for up to a minute. The others begin within it, and often near its edges. */
static void draw_faults(int64_t start_ns)
{
    now = (struct scenario){.has_chrony = between(0, 1)};
    for (const int64_t count = between(2, MOST_FAULTS); now.count < count;) {
        const enum kind kind = (enum kind)between(0, KINDS - 1);
        const struct fault *first = now.faults;
        if (!may_add(kind))
            continue;

        const int64_t begin_ns = now.count == 0  ? start_ns
                                 : between(0, 1) ? first->begin_ns + between(0, SECONDS(4))
                                                 : between(first->begin_ns, first->end_ns);
        const int64_t length_ns =
            between(0, 1) ? between(SECONDS(1) / 2, SECONDS(3)) : between(SECONDS(3), SECONDS(60));
        now.faults[now.count++] = (struct fault){kind, begin_ns, begin_ns + length_ns};
        now.has_chrony |= is_lie(kind) || kind == SILENT_CHRONY || kind == RESTART_OF_CHRONY;
    }
}

static int64_t either_way(int64_t least, int64_t most)
{
    return between(least, most) * (between(0, 1) ? 1 : -1);
}

static void begin_fault(enum kind kind)
{
    switch (kind) {
    case FALL:
        ptp.claims.clock_class = between(0, 1) ? 248 : 52;
        ptp.wrong_ppm = (double)either_way(10, 100);
        now.fall_unheard_until_ns = INT64_MAX;
        break;
    case WRONG_GRANDMASTER:
        ptp.wrong_by_ns += (double)either_way(SECONDS(1) / 2, SECONDS(3) / 4);
        break;
    case WRONG_SERVERS:
        model.lie_ns = either_way(SECONDS(1) / 2, SECONDS(3) / 4);
        break;
    case SUDDEN_QUEUE:
        ptp.queue_ns += (double)between(5, 500) * 1e3;
        ptp.claims.clock_class =
            between(0, 1) && ptp.claims.clock_class == 6 ? 7 : ptp.claims.clock_class;
        break;
    case GROWING_QUEUE:
        ptp.queue_growth = (double)between(2, 100) * 1e-6;
        break;
    case NEW_GRANDMASTER:
        ptp.claims.identity++;
        break;
    case SILENT_PTP4L:
        ptp.is_silent = true;
        break;
    case SILENT_CHRONY:
        model.manner = IS_SILENT;
        break;
    case RESTART_OF_PTP4L:
        ptp.runs = false;
        break;
    case RESTART_OF_CHRONY:
        start_time_daemon(NO_TIME_DAEMON);
        break;
    case RESTART_OF_FASTCLOCKD:
        kill_daemon();
        /* Its last interval lives on, and misses whatever it had not yet heard of. */
        if (machine.now_ns < later_of(now.fall_unheard_until_ns, now.pause_unseen_until_ns))
            now.fall_unheard_until_ns =
                later_of(now.fall_unheard_until_ns, machine.now_ns) + SECONDS(1);
        break;
    case STEP:
        step_by_hand(either_way(NS_PER_MS, SECONDS(2)));
        break;
    case PAUSE:
        pause_guest(between(0, 1) ? between(50, 200) * NS_PER_MS : between(200, 5000) * NS_PER_MS,
                    false);
        now.pause_unseen_until_ns = INT64_MAX;
        now.lacks_samples = true;
        break;
    case RELOAD:
        sim.setup.source_error_ns = between(0, 1) * NS_PER_US;
        now.lacks_samples |= sim.setup.source_error_ns != 0;
        if (sim.daemon == DAEMON_RUNNING)
            reload_daemon();
        break;
    default:
        break; /* the leap second was announced at the start */
    }
    now.has_lie |= is_lie(kind);
    now.undisturbed_since_ns = machine.now_ns;
    /* A guest's daemon that was away for long cannot know that there was no pause, and a
     * grandmaster that falls can contradict its own interval. */
    now.lacks_samples |= kind == RESTART_OF_FASTCLOCKD || kind == LEAP || kind == FALL;
}

static void end_fault(enum kind kind)
{
    if (kind == FALL) {
        /* It gets its reference back, and only then says so. */
        ptp.wrong_by_ns = ptp.wrong_ppm = 0;
        ptp.claims.clock_class = 6;
    }
    if (kind == WRONG_GRANDMASTER && !now.active[FALL])
        ptp.wrong_by_ns = 0;
    if (kind == WRONG_SERVERS)
        model.lie_ns = 0;
    if (kind == SUDDEN_QUEUE || kind == GROWING_QUEUE)
        ptp.queue_ns = 0;
    if (kind == GROWING_QUEUE)
        ptp.queue_growth = 0;
    if (kind == SILENT_PTP4L)
        ptp.is_silent = false;
    if (kind == SILENT_CHRONY)
        model.manner = ANSWERS;
    if (kind == RESTART_OF_PTP4L)
        start_ptp4l();
    if (kind == RESTART_OF_CHRONY)
        start_time_daemon(CHRONY);
    if (kind == RESTART_OF_FASTCLOCKD)
        start_daemon();
}

/* Sets how long a wrong interval is excused, from what the host could know by now. */
static void excuse_what_cannot_show_yet(void)
{
    bool is_disturbed = false;

    for (enum kind kind = 0; kind < KINDS; kind++)
        is_disturbed |= now.active[kind] && !is_lie(kind);
    if (is_disturbed)
        now.undisturbed_since_ns = machine.now_ns;
    if (machine.now_ns - now.undisturbed_since_ns > SAMPLING_NS) {
        now.lacks_samples = false;
        now.is_lie_shown |= now.active[WRONG_GRANDMASTER] || now.active[WRONG_SERVERS];
    }
    if (now.fall_unheard_until_ns == INT64_MAX)
        now.fall_unheard_until_ns = machine.now_ns + ANNOUNCING_NS;
    /* A daemon that was away sees the pause when it next reads the RTC. */
    if (now.pause_unseen_until_ns == INT64_MAX && sim.daemon == DAEMON_RUNNING)
        now.pause_unseen_until_ns = machine.now_ns + PAUSE_SHOWS_NS;

    now.could_miss_lie |= now.has_lie && now.lacks_samples && !now.is_lie_shown;
    world.excused_until_ns = now.has_lie && now.lacks_samples && !now.is_lie_shown
                                 ? INT64_MAX
                                 : later_of(now.fall_unheard_until_ns, now.pause_unseen_until_ns);
}

static void run_faults(void)
{
    for (struct fault *fault = now.faults; fault < now.faults + now.count; fault++) {
        run_ptp();
        if (!fault->has_begun && machine.now_ns >= fault->begin_ns) {
            fault->has_begun = true;
            now.active[fault->kind]++;
            begin_fault(fault->kind);
            /* A grandmaster that recovered before it had announced its fall would just be wrong. */
            if (fault->kind == FALL)
                fault->end_ns = later_of(fault->end_ns, machine.now_ns + 2 * ANNOUNCING_NS);
        } else if (fault->has_begun && !fault->has_ended && machine.now_ns >= fault->end_ns) {
            fault->has_ended = true;
            now.active[fault->kind]--;
            end_fault(fault->kind);
        }
    }
    excuse_what_cannot_show_yet();
}

static bool have_faults_ended(void)
{
    for (int i = 0; i < now.count; i++)
        if (!now.faults[i].has_ended)
            return false;
    return true;
}

static void run_seed(uint64_t seed)
{
    /* Midnight comes when the faults begin, give or take a few seconds. It has a leap second if
     * that is among them. */
    begin_world((struct setup){.seed = seed,
                               .has_rtc = true,
                               .realtime_ns = 20000 * NS_PER_DAY - SETTLING_NS - SECONDS(3) -
                                              (int64_t)(seed % 100) * 100 * NS_PER_MS},
                NO_TIME_DAEMON, 0);
    draw_faults(machine.now_ns + SETTLING_NS);
    for (struct fault *fault = now.faults; fault < now.faults + now.count; fault++) {
        if (fault->kind == LEAP) {
            announce_leap_second(between(0, 1) ? 1 : -1);
            fault->begin_ns = now.faults[0].begin_ns;
            fault->end_ns = later_of(fault->end_ns, fault->begin_ns + SECONDS(16));
        }
    }
    make_ptp_network();
    start_ptp4l();
    start_time_daemon(now.has_chrony ? CHRONY : NO_TIME_DAEMON);
    world.on_read = note_read;
    recording = (struct recording){.away_from_ns = machine.now_ns + between(0, 2 * SETTLING_NS)};
    recording.away_until_ns = recording.away_from_ns + between(0, 1) * between(0, SECONDS(120));
    live_and_record(SETTLING_NS - SECONDS(10));
    assert_int_equal(world.last_state, FASTCLOCK_SYNC_SYNCHRONIZED);

    while (!have_faults_ended() ||
           machine.now_ns - now.undisturbed_since_ns < SAMPLING_NS + SECONDS(1)) {
        run_faults();
        live_and_record(STEP_NS);
    }
    world.excused_until_ns = 0;
    for (const int64_t end_ns = machine.now_ns + 3 * MINUTE_NS;
         world.last_state != FASTCLOCK_SYNC_SYNCHRONIZED; live_and_record(STEP_NS))
        if (machine.now_ns > end_ns)
            broken("true time has not come back");
    recording.away_until_ns = 0;
    live_and_record(SECONDS(20));
    expect_no_second_to_be_called_better_than_it_was();
}

TEST(no_interval_misses_the_truth_when_faults_overlap_and_true_time_comes_back)
{
    const char *count = getenv("FASTCLOCK_SIM_SEEDS"), *first = getenv("FASTCLOCK_SIM_FIRST_SEED");
    uint64_t seed = first ? strtoull(first, NULL, 10) : 1;

    for (const uint64_t end = seed + (count ? strtoull(count, NULL, 10) : 300); seed < end; seed++)
        run_seed(seed);
}
