"""A fast PDDL planner.

`solve(domain_path, problem_path)` finds a plan. `Problem` holds a task for several calls, or reads
it from text. `World`, `Replanner` and `Monitor` plan while acting. `import shakey.up` registers an
engine with unified-planning.
"""

from _shakey.native import VERSION as __version__
from shakey.acting import Monitor, Replanner, World
from shakey.arguments import Limits, Options, SearchOptions, SimulateOptions
from shakey.errors import (
    Error,
    InputError,
    InternalError,
    LimitError,
    OptionsError,
    UnsupportedError,
)
from shakey.files import (
    anytime,
    check,
    explain,
    explore,
    repair,
    simulate,
    solve,
    validate,
    validate_policy,
)
from shakey.problem import Anytime, Problem
from shakey.records import Advice, Diagnostic, Fix, Plan, Reason, Rule, Stats, Violation
from shakey.results import (
    Explanation,
    PolicyValidation,
    Repair,
    Result,
    Simulation,
    Solution,
    StateSpace,
    Validation,
)

__all__ = [
    "Advice",
    "Anytime",
    "Diagnostic",
    "Error",
    "Explanation",
    "Fix",
    "InputError",
    "InternalError",
    "LimitError",
    "Limits",
    "Monitor",
    "Options",
    "OptionsError",
    "Plan",
    "PolicyValidation",
    "Problem",
    "Reason",
    "Repair",
    "Replanner",
    "Result",
    "Rule",
    "SearchOptions",
    "SimulateOptions",
    "Simulation",
    "Solution",
    "StateSpace",
    "Stats",
    "UnsupportedError",
    "Validation",
    "Violation",
    "World",
    "__version__",
    "anytime",
    "check",
    "explain",
    "explore",
    "repair",
    "simulate",
    "solve",
    "validate",
    "validate_policy",
]
