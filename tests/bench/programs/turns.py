"""Measuring two forms of a program in turn, and printing the row for that."""

from collections.abc import Callable
import statistics
import subprocess

ROUNDS = 61

Measure = Callable[[], float]
Series = list[float]


class Worker:
    """A program that answers each line with a line."""

    def __init__(self, *command: str) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def ask(self, question: str, answer_starts: str = "") -> str:
        assert self.process.stdin and self.process.stdout
        print(question, file=self.process.stdin)
        for line in self.process.stdout:
            if line.startswith(answer_starts):
                return line.removeprefix(answer_starts)
        raise SystemExit(f"bench: {self.process.args!r} ended early")

    def timer(self, question: str) -> Measure:
        return lambda: float(self.ask(question))


def take_turns(*measures: Measure, rounds: int = ROUNDS) -> list[Series]:
    """Each round runs every measure once, every other round backwards. The first few only warm."""
    results: list[Series] = [[] for _ in measures]
    for number in range(-8, rounds):
        for measure, series in list(zip(measures, results))[:: 1 if number % 2 else -1]:
            series.append(measure())
    return [series[8:] for series in results]


def differences(first: Series, second: Series) -> Series:
    return [a - b for a, b in zip(first, second)]


def spread(series: Series) -> str:
    low, middle, high = statistics.quantiles(series, n=4)
    return f"{middle:.2f} ({low:.2f} to {high:.2f})"


def print_row(name: str, without: Series, ours: Series, expected_ns: float, reported: bool) -> None:
    """Times are ns an operation. `reported` says that `run --report` gave the expected saving."""
    saved = differences(without, ours)
    low, saved_ns, high = statistics.quantiles(saved, n=4)
    print(f"\n{name}")
    print(f"  ns without, with: {statistics.median(without):.1f}, {statistics.median(ours):.1f}")
    print(f"  with / without:   {spread([b / a for a, b in zip(without, ours)])}")
    print(f"  ns saved:         {spread(saved)}; the calls should give {expected_ns:.1f}")
    if high < 0:
        print("  slower: MISSED")
    elif low <= 0:
        print("  within the noise")
    else:
        verdict = "met" if saved_ns >= 0.8 * expected_ns else "MISSED"
        print(f"  saved / expected: {saved_ns / expected_ns:.2f}, target 0.8 or more: {verdict}")
        if reported:
            error = expected_ns / saved_ns - 1
            verdict = "met" if abs(error) <= 0.25 else "MISSED"
            print(f"  --report is off by {error:+.0%}, target 25%: {verdict}")
