"""Times the package's calls, from reading the files on, for `cargo xtask speed --python`."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from timeit import repeat

import shakey


def main() -> None:
    for line in Path(sys.argv[1]).read_text().splitlines():
        job, domain, problem, folder = line.split("\t")
        calls: dict[str, Callable[[str, str], object]] = {
            "check": shakey.check,
            "solve": shakey.solve,
            "solve --optimal": partial(shakey.solve, optimal=True),
            "validate plan": partial(shakey.validate, plan=Path(folder, "plan")),
            "repair broken": partial(shakey.repair, plan=Path(folder, "broken")),
            "explain": shakey.explain,
            "explore": shakey.explore,
        }
        print(min(repeat(partial(calls[job], domain, problem), repeat=3, number=1)))


if __name__ == "__main__":
    main()
