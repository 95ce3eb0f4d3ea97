"""The calls of `Problem`, straight from files. Their limits cover the reading too."""

from __future__ import annotations

from os import fspath
from typing import TYPE_CHECKING

from _shakey import native
from shakey import results
from shakey.arguments import Limits, Options, Path, Policy, SearchOptions, SimulateOptions, Steps
from shakey.problem import Anytime, Problem

if TYPE_CHECKING:
    from typing_extensions import Unpack


def solve(domain: Path, problem: Path, **options: Unpack[Options]) -> results.Solution:
    """Finds a plan, or a policy if outcomes are uncertain. See `Options`."""
    return _unread(domain, problem).solve(**options)


def anytime(domain: Path, problem: Path, **options: Unpack[SearchOptions]) -> Anytime:
    """Starts a search for ever better plans."""
    return _unread(domain, problem).anytime(**options)


def validate(
    domain: Path, problem: Path, plan: Steps, *, trace: bool = False, **limits: Unpack[Limits]
) -> results.Validation:
    """Checks a plan, given as a path, a solution or lines."""
    return _unread(domain, problem).validate(plan, trace=trace, **limits)


def validate_policy(
    domain: Path, problem: Path, policy: Policy, **limits: Unpack[Limits]
) -> results.PolicyValidation:
    """Checks a policy against every outcome."""
    return _unread(domain, problem).validate_policy(policy, **limits)


def simulate(
    domain: Path, problem: Path, policy: Policy | None = None, **options: Unpack[SimulateOptions]
) -> results.Simulation:
    """Runs trials of a policy; by default, of the one that `solve` finds."""
    return _unread(domain, problem).simulate(policy, **options)


def repair(domain: Path, problem: Path, plan: Steps, **limits: Unpack[Limits]) -> results.Repair:
    """Makes a plan work, with as few steps added and removed as it can find."""
    return _unread(domain, problem).repair(plan, **limits)


def explain(domain: Path, problem: Path, **limits: Unpack[Limits]) -> results.Explanation:
    """Says why there is no plan, and proposes changes that give the problem one."""
    return _unread(domain, problem).explain(**limits)


def check(domain: Path, problem: Path | None = None, **limits: Unpack[Limits]) -> results.Result:
    """Looks for likely slips in a domain, with or without a problem."""
    return results.Result._of(native.check_files(domain, problem, native.Limits(**limits)))


def explore(
    domain: Path, problem: Path, *, max_states: int | None = None, **limits: Unpack[Limits]
) -> results.StateSpace:
    """Maps the reachable states, or those that are nearest to the initial one."""
    return _unread(domain, problem).explore(max_states=max_states, **limits)


def _unread(domain: Path, problem: Path) -> Problem:
    return Problem((fspath(domain), fspath(problem)))
