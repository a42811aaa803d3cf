"""The installed module. FASTCLOCK_EXPECT names the reason that the host should give."""

import os
import time
import unittest

import fastclock

SLACK_NS = 1_000_000


class Clocks(unittest.TestCase):
    def test_status_gives_the_expected_reason(self) -> None:
        deadline = time.monotonic() + 20
        while (status := fastclock.status()).reason != os.environ["FASTCLOCK_EXPECT"]:
            self.assertLess(time.monotonic(), deadline, status)
        self.assertEqual(status.fast, status.reason == "fast")
        self.assertEqual(status.fast, status.counter_hz > 0 and status.detail != "")

    def test_each_is_the_standard_clock(self) -> None:
        for ours, standard, lag_ns in (
            (fastclock.time_ns, time.time_ns, SLACK_NS),
            (fastclock.monotonic_ns, time.monotonic_ns, SLACK_NS),
            (lambda: round(fastclock.time() * 1e9), time.time_ns, SLACK_NS),
            (lambda: round(fastclock.monotonic() * 1e9), time.monotonic_ns, SLACK_NS),
            (fastclock.time_coarse_ns, time.time_ns, 2000 * SLACK_NS),
            (fastclock.monotonic_coarse_ns, time.monotonic_ns, 2000 * SLACK_NS),
        ):
            before = standard()
            self.assertTrue(before - lag_ns <= ours() <= standard() + SLACK_NS, ours)

    def test_true_time_holds_the_stated_2_ms_or_is_unknown(self) -> None:
        if os.environ["FASTCLOCK_EXPECT"] != "fast":
            self.assertEqual(fastclock.true_time(), (-(2**63), 2**63 - 1, 0))
            self.assertFalse(fastclock.wait_until_past(0, timeout=0.08))
            return
        stamp = time.time_ns()
        self.assertTrue(fastclock.wait_until_past(stamp))
        before, now = time.time_ns(), fastclock.true_time()
        self.assertIs(now.state, fastclock.SyncState.SYNCHRONIZED)
        self.assertTrue(stamp + 1_800_000 < before < now.latest_ns - 1_800_000)

    def test_a_forked_child_does_not_go_back(self) -> None:
        before = fastclock.monotonic_ns()
        if (child := os.fork()) == 0:
            os._exit(fastclock.monotonic_ns() < before)
        self.assertEqual(os.waitpid(child, 0)[1], 0)


unittest.main()
