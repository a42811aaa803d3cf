/* What can happen to a client: forks and changeovers. Most of it happens just after the kernel's
 * rate has changed, when the line and the kernel are a millisecond apart. */
#include "client/core/state.h"
#include "sim.h"

static struct client *const parent = &sim.clients[1], *const child = &sim.clients[2];

static void fork_after(void (*event)(void))
{
    for (uint64_t trial = 0; trial < 16; trial++) {
        boot_and_settle(
            (struct setup){.seed = trial, .coarse_interval_ns = trial & 2 ? NS_PER_MS : 0});
        change_rate(trial & 1 ? 83333 : -83333);
        run_for(epochs(1.2));
        if (trial & 4)
            stall_daemon();
        event();
        check_everything(parent);
        fork_client(parent, child);
        check_everything(child);
        run_for(epochs(3));
        continue_daemon();
        run_for(epochs(10));
        assert_int_equal(state_of(child->process.window.gate), FOLLOWING);
    }
}

static void step_forward(void)
{
    step_realtime(NS_PER_HOUR);
}

static void change_tai(void)
{
    set_tai_offset(38);
}

static void resume(void)
{
    suspend(NS_PER_HOUR, false);
}

TEST(a_child_forked_after_a_step_that_is_not_published_yet_does_not_go_back)
{
    fork_after(step_forward);
}

TEST(a_child_forked_after_a_change_of_tai_does_not_go_back)
{
    fork_after(change_tai);
}

TEST(a_child_forked_after_a_resume_does_not_go_back)
{
    fork_after(resume);
}

static void replace_segment(struct setup setup, bool daemon_survives)
{
    for (setup.seed = 0; setup.seed < 12; setup.seed++) {
        boot_and_settle(setup);
        change_rate(setup.seed % 2 ? 83333 : -83333);
        run_for(epochs(0.2 * (double)setup.seed) + (int64_t)setup.seed * 300 * NS_PER_US);
        sim.read_gap_ns = 40 * NS_PER_US;
        if (!daemon_survives)
            kill_daemon();
        delete_segment();
        if (!daemon_survives)
            start_daemon();
        run_for(epochs(3) + 2 * JIFFY_NS);
        sim.read_gap_ns = NS_PER_MS;
        run_for(2 * ATTACH_INTERVAL_NS + (daemon_survives ? 0 : NS_PER_S));
        assert_ptr_equal(parent->process.window_file, machine.segment);
        assert_int_equal(state_of(parent->process.window.gate), FOLLOWING);
    }
}

TEST(clients_move_to_a_segment_that_was_made_again)
{
    replace_segment((struct setup){0}, false);
    replace_segment((struct setup){0}, true);
}

TEST(clients_coarse_clocks_do_not_go_back_with_epochs_shorter_than_the_kernels_jiffy)
{
    replace_segment((struct setup){.epoch_ns = 2 * NS_PER_MS, .coarse_interval_ns = NS_PER_MS},
                    false);
}

TEST(clients_coarse_clocks_do_not_go_back_on_a_new_segment_with_the_counter_off)
{
    replace_segment((struct setup){.policy = POLICY_OFF, .coarse_interval_ns = NS_PER_MS}, true);
}

TEST(the_coarse_clocks_stand_while_an_older_kernels_slip_back)
{
    struct client *client = &sim.clients[0];

    for (int has_daemon = 0; has_daemon <= 1; has_daemon++) {
        (has_daemon ? boot_and_settle : boot)((struct setup){0});
        const int64_t monotonic_ns = checked_coarse_read(client, FASTCLOCK_MONOTONIC);
        const int64_t realtime_ns = checked_coarse_read(client, FASTCLOCK_REALTIME);
        machine.coarse_ns -= 300 * NS_PER_US;
        assert_int_equal(checked_coarse_read(client, FASTCLOCK_MONOTONIC), monotonic_ns);
        assert_int_equal(checked_coarse_read(client, FASTCLOCK_REALTIME), realtime_ns);
        run_for(10 * NS_PER_MS);
        assert_true(checked_coarse_read(client, FASTCLOCK_MONOTONIC) > monotonic_ns);
    }
}
