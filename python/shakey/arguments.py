"""What calls take. The keywords are the command line's options, and so are their defaults."""

import json
from collections.abc import Callable, Iterable
from os import PathLike
from typing import TypeAlias, TypedDict

from shakey.errors import InputError
from shakey.records import Rule
from shakey.results import Solution

Path: TypeAlias = str | PathLike[str]

Steps: TypeAlias = Path | Solution | Iterable[str]
"""The path of a plan file, a solution with a plan, or the lines of a plan."""

Policy: TypeAlias = Path | Solution | Iterable[Rule]
"""The path of a policy file, a solution with its guarantee, or bare rules."""


class Limits(TypedDict, total=False):
    """The keywords of every call that can take long."""

    time_limit: float | str | None
    """Seconds of wall-clock time, or text such as `"5m"`."""
    memory_limit: int | str | None
    """MiB for the whole process, or text such as `"8G"`. By default, most of what is allowed."""
    threads: int | None
    """By default, all cores."""


class SearchOptions(Limits, total=False):
    """The keywords of `anytime`."""

    bound: float | None
    """Accept only plans whose cost is better than this."""
    search: str | None
    """Run exactly this algorithm, such as `"astar"`."""
    heuristic: str | Callable[[frozenset[str]], float] | None
    """A name such as `"ff"`, or a function of the true facts that are not static."""
    weight: int | None
    """The weight of the estimate in `"wastar"`."""
    trace: int | None
    """Keep this many steps of a named search, in `Solution.trace` and for its page."""


class Options(SearchOptions, total=False):
    """The keywords of `solve`."""

    optimal: bool
    """Find a best plan, and prove it."""
    anytime: bool
    """Keep improving the plan until a limit or a proof of optimality."""
    plans: int | None
    """Find up to this many different plans; with `optimal`, the best."""
    strong: bool
    """If outcomes are uncertain, accept only a policy without cycles."""


class SimulateOptions(Limits, total=False):
    """The keywords of `simulate`."""

    trials: int | None
    seed: int | None
    """The same seed gives the same runs."""
    max_steps: int | None
    """A run that takes this many steps has failed."""
    replan: bool
    """Where there is no rule, follow a plan that counts on luck."""


def file_or_lines(plan: Steps) -> Path | list[str]:
    if isinstance(plan, Solution):
        if plan.plan is None:
            why = f"its status is {plan.status}" if plan.policy is None else "it has a policy"
            raise InputError(f"the solution has no plan: {why}")
        return plan.plan
    return plan if isinstance(plan, str | PathLike) else list(plan)


def policy_file_or_lines(policy: Policy) -> Path | list[str]:
    if isinstance(policy, str | PathLike):
        return policy
    if isinstance(policy, Solution):
        return [policy.json()]
    return [json.dumps({"policy": list(policy)}, indent=1)]
