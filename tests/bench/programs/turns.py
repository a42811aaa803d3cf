"""Measuring several forms of a program in turn."""

from collections.abc import Callable
import random
import subprocess

WARMING_ROUNDS = 10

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


def take_turns(*measures: Measure, rounds: int) -> list[Series]:
    """Each round runs every measure once.

    The order is shuffled, since a program that runs twice in a row finds its caches warm.
    """
    results: list[Series] = [[] for _ in measures]
    for _ in range(WARMING_ROUNDS + rounds):
        for measure, series in random.sample(list(zip(measures, results)), len(measures)):
            series.append(measure())
    return [series[WARMING_ROUNDS:] for series in results]


def differences(first: Series, second: Series) -> Series:
    return [a - b for a, b in zip(first, second)]


def ratios(first: Series, second: Series) -> Series:
    return [a / b for a, b in zip(first, second)]
