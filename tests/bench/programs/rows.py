"""A program's figures over several starts, and how they stand against the targets."""

from dataclasses import dataclass, field
import math
from statistics import mean, median, stdev

from turns import Series, differences, ratios


@dataclass
class Figure:
    """One value from each start of the program.

    Rounds alone would understate the noise. Where a process's memory happens to lie makes it
    faster or slower for its whole life, often by more than the clock calls cost.
    """

    starts: Series = field(default_factory=list)

    def add(self, rounds: Series) -> None:
        self.starts.append(median(rounds))

    @property
    def value(self) -> float:
        return mean(self.starts)

    @property
    def margin(self) -> float:
        """Two standard errors."""
        return 2 * stdev(self.starts) / math.sqrt(len(self.starts))

    def __format__(self, digits: str) -> str:
        return f"{self.value:{digits}} ± {self.margin:{digits}}"


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


class Row:
    """Times are ns an operation."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.without, self.ratio, self.saved, self.expected = (Figure() for _ in range(4))

    def add(self, without: Series, ours: Series) -> None:
        self.without.add(without)
        self.ratio.add(ratios(ours, without))
        self.saved.add(differences(without, ours))

    def show(self) -> None:
        saved, expected = self.saved, self.expected
        print(f"\n{self.name}")
        print(f"  ns without:       {self.without:.0f}")
        print(f"  with / without:   {self.ratio:.3f}")
        print(f"  ns saved:         {saved:.1f}")
        print(f"  ns expected:      {expected:.1f}")
        if abs(saved.value) <= saved.margin:
            print("  within the noise")
        elif saved.value < 0:
            print("  slower: MISSED")
        else:
            share = saved.value / expected.value
            print(f"  saved / expected: {share:.2f}, target 0.8 or more: {verdict(share >= 0.8)}")
