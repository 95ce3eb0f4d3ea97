"""unified-planning's own test cases, in each mode that the engines declare."""

import importlib
import re
import sys

import pytest
import up_test_cases

import shakey.up

# The other parts of `builtin` need PDDL files that the wheel of unified-planning lacks.
PACKAGES = [
    "unified_planning.test",
    "builtin.classical.basic_problems",
    "builtin.classical.metric_problems",
]


@pytest.mark.parametrize(
    ("engine", "mode", "runs"),
    [
        (shakey.up.Shakey, "oneshot", 26),
        (shakey.up.OptimalShakey, "oneshot", 26),
        (shakey.up.Shakey, "anytime", 26),
        (shakey.up.Shakey, "validation", 28),
        (shakey.up.Shakey, "repair", 3),
        (shakey.up.Shakey, "grounding", 12),
    ],
)
def test_every_supported_case_passes(engine, mode, runs, monkeypatch, capsys):
    monkeypatch.syspath_prepend(up_test_cases.__path__[0])
    monkeypatch.setattr(sys, "argv", ["report", engine.NAME, "-m", mode, "-p", *PACKAGES])
    importlib.import_module("report").main()
    lines = re.findall(r"(?m)^\|.*", capsys.readouterr().out)
    print(*lines, len(lines), sep="\n")
    # The report itself lets a solvable case end without a plan.
    assert [line for line in lines if re.search("UNSUPPORTED|TIMEOUT|INCOMPLETE|Warn", line)] == []
    assert len(lines) == runs
