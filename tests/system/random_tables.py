"""random_tables.py SEEDS CONVERT...: holds `convert` to its promise, on seeded tables."""

import random
import subprocess
import sys
from collections.abc import Callable

Maker = Callable[[random.Random], tuple[str, str | None, list[str]]]

# In the made-up calibration, a cycle is half a nanosecond.
FIRST, YEAR = 4294967296, 1798761600000000000
# It has more words than any table has cells.
COMMENT = f"# the run began a moment before {FIRST}"


def make_table(draw: random.Random) -> tuple[str, str | None, list[str]]:
    """Give a table, what it must become or None if it has a fault, and the options."""
    separator = draw.choice([",", ";", "\t", "|", " ", ", "])
    width = draw.randint(1, 5)
    named = sorted(draw.sample(range(width), draw.randint(1, min(width, 2))))
    kinds = [draw.choice(["zero", "small", "counter", "word", "note"]) for _ in range(width)]
    quotes_all, has_heading = draw.random() < 0.15, draw.random() < 0.8
    fault = draw.choice([None] * 6 + ["word", "digits", "short", "quote"])

    def other_cell(kind: str) -> str:
        counter = str(FIRST + draw.randrange(1000))
        notes = [f"see {counter}", f"{counter} too", f"a,{counter},b", f"a;{counter};b", "col0",
                 f'a "b"\n1,{counter}', ""]
        return draw.choice({"zero": ["0"], "small": ["0", "5", "120"], "counter": [counter],
                            "word": ["buy", "sell", "col1"], "note": notes}[kind])

    def line(cells: list[str]) -> str:
        def quoted(cell: str) -> str:
            is_plain = not any(mark in cell for mark in separator[0] + '"\n') and not quotes_all
            if is_plain and (cell or separator != " "):
                return cell
            return '"' + cell.replace('"', '""') + '"'

        return separator.join(map(quoted, cells))

    heading = line([f"col{column}" for column in range(width)])
    titles = draw.sample(["Orders of Monday", f"# from {FIRST}", ""], draw.randint(0, 2))
    lines = [(text, text) for text in titles + [heading] * has_heading]
    count = draw.randint(2, 7)
    faulty = draw.randrange(count) if has_heading else draw.randrange(1, count)
    for row in range(count):
        before = [other_cell(kind) for kind in kinds]
        after = list(before)
        for column in named:
            cycles = 2 * draw.randrange(500)
            is_empty = row > 0 and draw.random() < 0.1
            before[column] = "" if is_empty else str(FIRST + cycles)
            after[column] = "" if is_empty else str(YEAR + cycles // 2)
        keep = draw.randint(named[-1] + 1, width) if row > 0 and draw.random() < 0.2 else width
        text = line(before[:keep])
        if fault and row == faulty:
            before[named[-1]] = "oops" if fault == "word" and has_heading else "42949x7296"
            text = line(before)
            if fault == "short" and named[-1] > 0:
                text = line(["7"] * named[-1])
            if fault == "quote":
                text += separator + '"open'
        lines.append((text, line(after[:keep])))
        if draw.random() < 0.1:
            lines.append((draw.choice(["", COMMENT, heading if has_heading else ""]),) * 2)
    if draw.random() < 0.2:
        lines.append((f"({count} rows)",) * 2)

    options = []
    for column in draw.sample(named, len(named)):
        by_name = has_heading and draw.random() < 0.5
        options += ["--column", f"col{column}" if by_name else str(column + 1)]
    if draw.random() < 0.2:
        options += ["--separator", separator[0]]
    end = draw.choice(["\n", "\r\n", "\r"])
    table, wanted = ("".join(pair[side] + end for pair in lines) for side in (0, 1))
    return table, None if fault else wanted, options


def make_odd_table(draw: random.Random) -> tuple[str, str | None, list[str]]:
    """Give a table with an index, stray quotes, or text that has separators or begins with '#'."""
    separator = draw.choice([",", ";", "\t", " "])
    kinds = draw.choices(["text", "counter", "small"], k=draw.randint(1, 4))
    named = draw.randint(0, len(kinds))
    kinds.insert(named, "counter")
    has_index = draw.random() < 0.2
    odd = draw.choice([[f"hello{separator}world"], ['"hello', '5"'], ["#7", "#tag"], ["x"]])
    if odd[0] == "#7" and separator != " ":
        odd.append("# of retries")
    heading = separator.join(f"col{column}" for column in range(len(kinds)))
    table, wanted = [heading], [heading]
    for row in range(draw.randint(2, 6)):
        cycles = [2 * draw.randrange(500) for _ in kinds]
        cells = [
            {"text": draw.choice([*odd, "x"]), "counter": str(FIRST + cycle), "small": "5"}[kind]
            for kind, cycle in zip(kinds, cycles, strict=True)
        ]
        index = [str(row)] * has_index
        table.append(separator.join(index + cells))
        cells[named] = str(YEAR + cycles[named] // 2)
        wanted.append(separator.join(index + cells))
    return "\n".join(table) + "\n", "\n".join(wanted) + "\n", ["--column", f"col{named}"]


def make_trace(draw: random.Random) -> tuple[str, str | None, list[str]]:
    """Give ftrace text whose tasks have odd names, and some of whose lines have another layout."""
    layouts = ["{:>16}-7 [001] ..... {}: x: 5", "{}-7 (  7) [001] {}: \"x", "{:>16}-7 ..... {}: x"]
    lines = [("# tracer: nop",) * 2]
    for _ in range(draw.randint(1, 5)):
        layout = draw.choices(layouts, [5, 5, 1])[0]
        name, cycles = draw.choice(["cat", "#1", "a b", '"q', "a-1"]), 2 * draw.randrange(500)
        before, after = (layout.format(name, at) for at in (FIRST + cycles, YEAR + cycles // 2))
        lines.append((before, after))
    trace, wanted = ("".join(pair[side] + "\n" for pair in lines) for side in (0, 1))
    return trace, wanted, ["--format", "ftrace"]


def hold_to_promise(make: Maker, least_share: float) -> None:
    sound = converted = 0
    for seed in range(int(sys.argv[1])):
        table, wanted, options = make(random.Random(seed))
        run = subprocess.run(sys.argv[2:] + options, input=table.encode(), capture_output=True)
        kept = run.stdout.decode() == wanted if run.returncode == 0 else run.returncode == 1
        if not kept or (run.returncode != 0) != bool(run.stderr):
            sys.exit(f"{make.__name__}, seed {seed}, {options}: status {run.returncode}\n"
                     f"{table!r}\n{run.stdout.decode()!r}\n{run.stderr.decode()}")
        sound += wanted is not None
        converted += run.returncode == 0
    print(f"{converted} of {sound} sound tables were converted")
    # Refusing every table would keep the promise too.
    assert converted > least_share * sound


hold_to_promise(make_table, 0.9)
hold_to_promise(make_odd_table, 0.5)
hold_to_promise(make_trace, 0.6)
