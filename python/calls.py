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
        plan = Path(folder, "plan")
        is_policy = plan.exists() and plan.read_text().startswith("{")
        calls: dict[str, Callable[[str, str], object]] = {
            "check": shakey.check,
            "solve": shakey.solve,
            "solve --optimal": partial(shakey.solve, optimal=True),
            "validate plan": (
                partial(shakey.validate_policy, policy=plan)
                if is_policy
                else partial(shakey.validate, plan=plan)
            ),
            "repair broken": partial(shakey.repair, plan=Path(folder, "broken")),
            "explain": shakey.explain,
            "explore": shakey.explore,
        }
        print(min(repeat(partial(calls[job], domain, problem), repeat=3, number=1)))


if __name__ == "__main__":
    main()
