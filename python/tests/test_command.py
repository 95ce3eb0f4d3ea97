"""The installed command, and the agreement of the package with it."""

import dataclasses
import subprocess
import sys

import pytest

import shakey
from support import DELIVERY, ONE_WAY, PDDL, SUSSMAN, TOLLS, command, command_json, example, python

EXAMPLES = sorted(path.parent.name for path in PDDL.glob("*/problem.pddl"))
WRONG = ["(drive bot dock hall)", "(put-down bot red hall)"]


def assert_agrees(result, *words):
    """Every field of the command's JSON is an attribute of that value, and the texts are equal."""
    fields, answer = dataclasses.asdict(result), command_json(*words)
    for plan in fields.get("plans", []):
        plan["plan"] = plan.pop("steps")
        assert plan.pop("violations") == []
    assert answer.pop("stats", {}).keys() == fields.get("stats", {}).keys()
    assert {name: fields.get(name, "missing") for name in answer} == answer
    assert str(result) == command(*words).stdout.rstrip("\n")


def test_the_command_exits_with_the_codes_of_the_binary():
    solved = command("solve", *DELIVERY)
    assert (solved.returncode, solved.stderr) == (0, "")
    assert solved.stdout.endswith("; cost = 6 (unit cost)\n")
    assert command("solve", *ONE_WAY).returncode == 11
    assert command("solve", "--no-such-option").returncode == 36
    assert command("--version").stdout == f"shakey {shakey.__version__}\n"


def test_the_module_is_the_command():
    ran = subprocess.run([sys.executable, "-m", "shakey"], capture_output=True, text=True)
    assert "Usage: shakey " in ran.stderr


def test_neither_the_command_nor_the_package_imports_more_than_it_needs():
    code = "import sys, {}; print({!r} in sys.modules)"
    assert python(code.format("_shakey.native", "shakey")).stdout == "False\n"
    assert python(code.format("shakey", "unified_planning")).stdout == "False\n"


@pytest.mark.parametrize("name", EXAMPLES)
def test_solve_gives_the_answer_of_the_command(name):
    assert_agrees(shakey.solve(*example(name)), "solve", *example(name))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"optimal": True}, "--optimal"),
        ({"anytime": True}, "--anytime"),
        ({"optimal": True, "plans": 3}, "--optimal --plans 3"),
        ({"bound": 5.8}, "--bound 5.8"),
        (
            {"search": "wastar", "weight": 2, "heuristic": "hadd"},
            "--search wastar --weight 2 --heuristic hadd",
        ),
    ],
)
def test_options_mean_what_they_do_for_the_command(options, words):
    assert_agrees(shakey.solve(*TOLLS, **options), "solve", *TOLLS, *words.split())


def test_the_other_calls_give_the_answers_of_the_command(tmp_path):
    plan = tmp_path / "plan"
    plan.write_text("\n".join(WRONG))
    assert_agrees(shakey.validate(*DELIVERY, plan), "validate", *DELIVERY, plan)
    assert_agrees(shakey.repair(*DELIVERY, plan), "repair", *DELIVERY, plan)
    assert_agrees(shakey.explain(*ONE_WAY), "explain", *ONE_WAY)
    assert_agrees(shakey.explain(*DELIVERY), "explain", *DELIVERY)
    assert_agrees(shakey.explore(*SUSSMAN), "explore", *SUSSMAN)


@pytest.mark.parametrize("name", ["campfire", "ravine"])
def test_policies_give_the_answers_of_the_command(name, tmp_path):
    task, file = example(name), tmp_path / "policy.json"
    assert_agrees(shakey.solve(*task, strong=True), "solve", *task, "--strong")
    file.write_text(shakey.solve(*task).json())
    assert_agrees(shakey.validate_policy(*task, file), "validate", *task, file)
    assert_agrees(shakey.simulate(*task), "simulate", *task)
    trials = shakey.simulate(*task, trials=20, seed=3, max_steps=6, replan=True)
    words = ["--trials=20", "--seed=3", "--max-steps=6", "--replan"]
    assert_agrees(trials, "simulate", *task, *words)


def test_a_trace_is_the_start_of_the_commands():
    trace = command_json("solve", *SUSSMAN, "--search", "bfs", "--trace")["trace"]
    assert shakey.solve(*SUSSMAN, search="bfs", trace=4).trace == trace[:4]
