"""Times the package beside the binary, up-fast-downward and unified-planning's simulator.

Each figure is the median of runs that alternate between the two sides. A run of something short
is the mean of a batch of calls.
"""

import json
import random
import subprocess
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

from unified_planning.io import PDDLReader
from unified_planning.model import Problem
from unified_planning.shortcuts import OneshotPlanner, SequentialSimulator, get_environment

import shakey
import shakey.up

Task = tuple[Path, Path]

PDDL = Path(__file__).parents[1] / "pddl"
SMALL = [
    (PDDL / "textbook/hand.pddl", PDDL / "textbook/hand-sussman.pddl"),
    (PDDL / "delivery/domain.pddl", PDDL / "delivery/problem.pddl"),
]
MEDIUM = ["blocks/probBLOCKS-10-0", "gripper/prob05"]
LARGE = ["satellite/p33-HC-pfile13"]
LARGE_OPTIMAL = ["blocks/probBLOCKS-12-0"]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the shakey binary")
    parser.add_argument("--tasks", type=Path, help="the IPC tasks, for the larger trials")
    parser.add_argument("--runs", type=int, default=9)
    arguments = parser.parse_args()
    get_environment().credits_stream = None

    def ipc(names: list[str]) -> list[Task]:
        problems = [arguments.tasks / f"{name}.pddl" for name in names if arguments.tasks]
        return [(problem.with_name("domain.pddl"), problem) for problem in problems]

    print("| Trial | Task | Package (ms) | Other (ms) | Other / package |\n|---|---|---|---|---|")
    for task in SMALL + ipc(LARGE):
        against_binary(task, False, arguments.binary, arguments.runs)
    for task in SMALL[:1] + ipc(LARGE_OPTIMAL):
        against_binary(task, True, arguments.binary, arguments.runs)
    for task in SMALL:
        against_fast_downward(task, arguments.runs)
    for task in SMALL + ipc(MEDIUM):
        against_simulator(task, arguments.runs)


def against_binary(task: Task, optimal: bool, binary: Path, runs: int) -> None:
    words = [str(binary), "solve", "--json", *map(str, task), *["--optimal"] * optimal]

    def package() -> object:
        return shakey.solve(*task, optimal=optimal).plan

    def command() -> object:
        return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)["plan"]

    if package() != command():
        raise SystemExit(f"the plans for {task[1]} differ")
    batch = 30 if task in SMALL else 1
    trial = f"`solve`{', optimal' * optimal}, the binary"
    compare(trial, task, package, command, runs, (batch, batch))


def against_fast_downward(task: Task, runs: int) -> None:
    problem = read(task)

    def solve(name: str) -> None:
        with OneshotPlanner(name=name) as planner:
            if planner.solve(problem).plan is None:
                raise SystemExit(f"{name} found no plan for {task[1]}")

    ours, theirs = partial(solve, "shakey"), partial(solve, "fast-downward")
    compare("One-shot engine, up-fast-downward", task, ours, theirs, runs)


def against_simulator(task: Task, runs: int) -> None:
    """Both walks go on from run to run, and neither is timed while it prepares itself."""
    world, simulator = shakey.World(shakey.Problem.load(*task)), SequentialSimulator(read(task))
    state, choose = simulator.get_initial_state(), random.Random(0).choice

    def ours() -> None:
        world.apply(choose(world.applicable()))

    def theirs() -> None:
        nonlocal state
        state = simulator.apply(state, *choose([*simulator.get_applicable_actions(state)]))

    compare("A step of a random walk, the simulator", task, ours, theirs, runs, (1000, 10))


def compare(
    trial: str,
    task: Task,
    ours: Callable[[], object],
    theirs: Callable[[], object],
    runs: int,
    batches: tuple[int, int] = (1, 1),
) -> None:
    # The first round only warms up.
    rounds = [(timed(ours, batches[0]), timed(theirs, batches[1])) for _ in range(runs + 1)][1:]
    mine, other = (median(times) * 1000 for times in zip(*rounds, strict=True))
    name = f"{task[1].parent.name}/{task[1].stem}"
    print(f"| {trial} | {name} | {mine:.4g} | {other:.4g} | {other / mine:.2f} |", flush=True)


def timed(job: Callable[[], object], batch: int) -> float:
    start = perf_counter()
    for _ in range(batch):
        job()
    return (perf_counter() - start) / batch


def read(task: Task) -> Problem:
    return PDDLReader().parse_problem(*map(str, task))


if __name__ == "__main__":
    main()
