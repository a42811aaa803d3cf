"""The installed module. FASTCLOCK_EXPECT names the reason that the host should give."""

import array
import base64
import concurrent.futures
import contextlib
import datetime
import os
import pathlib
import random
import subprocess
import time
import typing
import unittest
import warnings

import fastclock
import fastclock.testing
import numpy

SLACK_NS = 1_000_000


class Conversion(unittest.TestCase):
    compat = pathlib.Path(__file__).parent.parent / "compat"
    saved = base64.b64decode((compat / "calibration-1.base64").read_text())
    counters, times = numpy.loadtxt(compat / "calibration-1.txt", dtype=numpy.int64, unpack=True)

    def test_any_buffer_of_counters_converts(self) -> None:
        pathlib.Path("saved").write_bytes(self.saved)
        for calibration in (
            fastclock.Calibration(self.saved),
            fastclock.Calibration("saved"),
            fastclock.Calibration(pathlib.Path("saved")),
        ):
            self.assertEqual(len(calibration.runs), 1)
            for counters in (
                self.counters,  # a column, so not contiguous
                self.counters.astype(">u8"),
                self.counters.tobytes(),
                array.array("Q", self.counters),
            ):
                self.assertEqual(list(calibration.to_ns(counters)), list(self.times))
            self.assertEqual(list(calibration.to_ns(array.array("Q", [1]))), [fastclock.UNKNOWN_NS])

    def test_what_would_be_misread_is_refused(self) -> None:
        calibration = fastclock.Calibration(self.saved)
        for kind in (numpy.float64, numpy.uint32, numpy.uint8):
            self.assertRaises(TypeError, calibration.to_ns, numpy.zeros(8, kind))
        self.assertRaises(ValueError, calibration.to_ns, self.counters, run=2)
        self.assertRaisesRegex(OSError, "no whole block", fastclock.Calibration, b"notes")
        self.assertRaises(FileNotFoundError, fastclock.Calibration, "missing")

    def test_a_block_cut_short_is_damage_but_a_programs_own_record_is_not(self) -> None:
        with self.assertWarnsRegex(UserWarning, "40 bytes"):
            fastclock.Calibration(self.saved[:40] + self.saved)
        with warnings.catch_warnings(action="error"):
            fastclock.Calibration(self.saved + b"order sent")

    def test_two_boots_need_a_choice(self) -> None:
        maker = os.environ["BUILD"] + "/tests/made_calibration"
        boots = [subprocess.check_output([maker, "1", boot]) for boot in "12"]
        calibration = fastclock.Calibration(*boots)
        first = array.array("Q", [calibration.runs[0].first_counter])
        self.assertRaisesRegex(ValueError, "run=", calibration.to_ns, first)
        self.assertEqual(calibration.to_ns(first, run=2)[0], calibration.runs[1].first_realtime_ns)
        self.assertEqual(calibration.to_ns(first, run=2, monotonic=True)[0], 0)

    def test_the_history_converts_only_with_a_daemon(self) -> None:
        before = time.time_ns()
        counters = array.array("Q")
        for _ in range(50):
            time.sleep(0.01)
            counters.append(fastclock.counter())
        latest = max(fastclock.counters_to_ns(counters))
        if os.environ["FASTCLOCK_EXPECT"] == "fast":
            self.assertTrue(before < latest < time.time_ns() + SLACK_NS)
        else:
            self.assertEqual(latest, fastclock.UNKNOWN_NS)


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
            (fastclock.time_ordered_ns, time.time_ns, SLACK_NS),
            (lambda: round(fastclock.time_ordered() * 1e9), time.time_ns, SLACK_NS),
            (lambda: round(fastclock.time() * 1e9), time.time_ns, SLACK_NS),
            (lambda: round(fastclock.monotonic() * 1e9), time.monotonic_ns, SLACK_NS),
            (fastclock.time_coarse_ns, time.time_ns, 2000 * SLACK_NS),
            (fastclock.monotonic_coarse_ns, time.monotonic_ns, 2000 * SLACK_NS),
        ):
            before = standard()
            self.assertTrue(before - lag_ns <= ours() <= standard() + SLACK_NS, ours)

    def test_true_time_holds_the_stated_2_ms_or_is_unknown(self) -> None:
        if os.environ["FASTCLOCK_EXPECT"] != "fast":
            self.assertEqual(fastclock.true_time(), (0, 2**63 - 1, 0))
            self.assertFalse(fastclock.wait_until_past(0, timeout=0.08))
            return
        stamp = time.time_ns()
        self.assertTrue(fastclock.wait_until_past(stamp))
        before, now = time.time_ns(), fastclock.true_time()
        self.assertIs(now.state, fastclock.SyncState.SYNCHRONIZED)
        self.assertTrue(stamp + 1_800_000 < before < now.latest_ns - 1_800_000)

    def test_the_tests_clock_keeps_the_rules_that_every_language_shares(self) -> None:
        blocks: list[contextlib.ExitStack] = []
        clocks: list[fastclock.testing.DrivenClock] = []
        marked = (0, 0)
        for line in (pathlib.Path(__file__).parent / "test_clock.txt").read_text().splitlines():
            word, *numbers = line.partition("#")[0].split() or [""]
            a, b, c = [*map(int, numbers), 0, 0, 0][:3]
            now = fastclock.time_ns(), fastclock.monotonic_ns()
            if word in ("start", "present"):
                blocks.append(contextlib.ExitStack())
                self.addCleanup(blocks[-1].close)
                testing = fastclock.testing
                block = testing.driven_clock(a) if word == "start" else testing.driven_clock_now()
                clocks.append(blocks[-1].enter_context(block))
            elif word == "leave":
                blocks.pop(a).close()
                clocks.pop(a)
            elif word in ("advance", "step"):
                getattr(clocks[a], word)(b)
            elif word == "sync":
                clocks[a].set_sync(fastclock.SyncState(b), c)
            elif word == "mark":
                marked = now
            elif word == "wait":
                self.assertEqual(fastclock.wait_until_past(a, b / 1e9), c, line)
            elif word == "waiters":
                with concurrent.futures.ThreadPoolExecutor(4) as pool:
                    self.assertTrue(all(pool.map(fastclock.wait_until_past, [a] * 4)))
            elif word == "times":
                others = fastclock.tai_ns(), fastclock.time_coarse_ns(), fastclock.boottime_ns()
                self.assertEqual(now + others, (a, b, a, a, b), line)
            elif word == "utc":
                wanted = (b, c, a) if a else (0, 2**63 - 1, 0)
                self.assertEqual(fastclock.true_time(), wanted, line)
            elif word == "elapsed":
                self.assertTrue(all(a <= end - start <= b for start, end in zip(marked, now)), line)
            elif word:
                self.assertEqual(word, "real")
                self.assertAlmostEqual(fastclock.time(), time.time(), delta=60)

    def test_a_wait_with_no_end_on_the_tests_clock_returns_as_in_c(self) -> None:
        with fastclock.testing.driven_clock() as clock:
            clock.set_sync(fastclock.SyncState.UNKNOWN)
            self.assertFalse(fastclock.wait_until_past(0))
            self.assertEqual(fastclock.monotonic_ns(), 2**63 - 1)

    def test_tai_and_boottime_are_the_kernels(self) -> None:
        for read, clock in (
            (fastclock.tai_ns, time.CLOCK_TAI),
            (fastclock.tai_ordered_ns, time.CLOCK_TAI),
            (fastclock.boottime_ns, time.CLOCK_BOOTTIME),
        ):
            before, ns, after = time.clock_gettime_ns(clock), read(), time.clock_gettime_ns(clock)
            self.assertTrue(before - SLACK_NS < ns < after + SLACK_NS)

    def test_text_is_datetimes_for_any_time_and_any_options(self) -> None:
        os.environ["TZ"] = "CET-1CEST,M3.5.0,M10.5.0/3"
        time.tzset()
        draw = random.Random(1)
        summer = 1806195600 * 10**9
        times = [-(2**63), 2**63 - 1, -1, 0, summer - 1, summer]
        epoch = datetime.datetime.fromtimestamp(0, datetime.UTC)
        zones = datetime.UTC, None, datetime.timezone(datetime.timedelta(minutes=-1439))
        for ns in times + [draw.randrange(-(2**63), 2**63) for _ in range(2000)]:
            second, fraction = divmod(ns, 10**9)
            for tz in zones:
                whole = (epoch + datetime.timedelta(seconds=second)).astimezone(tz).isoformat()
                for digits in 0, 3, 6, 9:
                    point = f".{fraction:09}"[: digits + (digits > 0)]
                    wanted = whole[:19] + point + whole[19:].replace("+00:00", "Z")
                    self.assertEqual(fastclock.rfc3339(ns, digits=digits, tz=tz), wanted)
        now = datetime.datetime.fromisoformat(fastclock.rfc3339())
        self.assertAlmostEqual(now.timestamp(), time.time(), delta=60)

    def test_a_bad_option_or_time_is_named(self) -> None:
        for digits in -3, -1, 4, 12:
            self.assertRaisesRegex(ValueError, "digits", fastclock.rfc3339, digits=digits)
        self.assertRaises(OverflowError, fastclock.rfc3339, 2**63)
        self.assertRaises(TypeError, fastclock.rfc3339, 1.5)
        self.assertRaises(TypeError, fastclock.rfc3339, tz="UTC")

    def test_a_forked_child_does_not_go_back(self) -> None:
        before = fastclock.monotonic_ns()
        if (child := os.fork()) == 0:
            os._exit(fastclock.monotonic_ns() < before)
        self.assertEqual(os.waitpid(child, 0)[1], 0)


class Durations(unittest.TestCase):
    def test_every_duration_sees_cache_misses_and_does_not_charge_the_next(self) -> None:
        nodes = array.array("Q", [1]) * 2**24
        place = 0

        def timed(clock: typing.Callable[[], int], count: int) -> int:
            nonlocal place
            start = clock()
            for _ in range(count):
                place = (place * 1664525 + nodes[place]) % 2**24
            return clock() - start

        for clock in fastclock.monotonic_ns, fastclock.boottime_ns:
            trials = [
                (timed(time.monotonic_ns, 8), timed(clock, 8), timed(clock, 0)) for _ in range(2001)
            ]
            work, ours, following = (sorted(each)[len(each) // 2] for each in zip(*trials))
            self.assertTrue(work / 2 < ours < work * 2, (ours, work))
            self.assertLess(following, work / 2)

    def test_a_clock_takes_no_argument(self) -> None:
        with self.assertRaisesRegex(TypeError, "time_ns"):
            fastclock.time_ns(1)  # type: ignore[call-arg]


unittest.main()
