"""unified-planning's own test cases, in each mode that the engines declare."""

import importlib
import re
import sys
from contextlib import suppress

import pytest
import up_test_cases
from unified_planning.engines import FailedValidationReason, SequentialPlanValidator
from unified_planning.test.examples import get_example_problems

import shakey.up

# The other parts of `builtin` need PDDL files that the wheel of unified-planning lacks.
PACKAGES = [
    "unified_planning.test",
    "builtin.classical.basic_problems",
    "builtin.classical.metric_problems",
    "builtin.numeric.block_grouping",
    "builtin.numeric.complex_linear_conditions",
    "builtin.numeric.complex_nonlinear_conditions",
    "builtin.numeric.constant_additive_effects",
    "builtin.numeric.linear_effects",
    "builtin.numeric.nonlinear_effects",
    "builtin.numeric.problem_basic",
    "builtin.numeric.simple_linear_conditions",
    "builtin.numeric.simple_nonlinear_conditions",
]
MISLABELLED = "basic_undef_numeric"


@pytest.mark.parametrize(
    ("engine", "mode", "runs"),
    [
        (shakey.up.Shakey, "oneshot", 65),
        (shakey.up.OptimalShakey, "oneshot", 65),
        (shakey.up.Shakey, "anytime", 65),
        (shakey.up.Shakey, "validation", 154),
        (shakey.up.Shakey, "repair", 73),
        (shakey.up.Shakey, "grounding", 27),
    ],
)
def test_every_supported_case_passes(engine, mode, runs, monkeypatch, capsys):
    monkeypatch.syspath_prepend(up_test_cases.__path__[0])
    blocked = ["-b", MISLABELLED] if mode == "validation" else []
    words = ["report", engine.NAME, "-m", mode, *blocked, "-p", *PACKAGES]
    monkeypatch.setattr(sys, "argv", words)
    # It exits if there are errors, which the lines show better.
    with suppress(SystemExit):
        importlib.import_module("report").main()
    report = capsys.readouterr().out
    cases = [" ".join(case) for case in re.findall(r"(?m)^(.*)\n(\|.*)", report)]
    # The report itself lets any solvable case end without a plan. Only one proof may take too long.
    fault = r"UNSUPPORTED|TIMEOUT|INCOMPLETE|CRASH|Err\(|WARN\((?!The optimum is not defined)"
    excused = "block_grouping.*shakey-opt.*TIMEOUT"
    assert [it for it in cases if re.search(fault, it) and not re.search(excused, it)] == []
    assert "errors:" not in report
    assert len(cases) == runs


@pytest.mark.filterwarnings("ignore::UserWarning:unified_planning")
def test_the_case_that_is_left_out_calls_an_invalid_plan_valid():
    case = get_example_problems()[MISLABELLED]
    [plan] = case.valid_plans
    theirs = SequentialPlanValidator()
    theirs.skip_checks = True
    assert theirs.validate(case.problem, plan).reason is FailedValidationReason.UNSATISFIED_GOALS
    ours = shakey.up.Shakey()
    assert ours.validate(case.problem, plan).reason is FailedValidationReason.UNSATISFIED_GOALS
    for plan in case.invalid_plans:
        assert ours.validate(case.problem, plan).inapplicable_action is plan.actions[-1]
