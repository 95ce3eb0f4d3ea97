"""Tasks, and the installed command."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PDDL = ROOT / "pddl"
COMMAND = Path(sys.executable).with_name("shakey")


def example(name):
    return PDDL / name / "domain.pddl", PDDL / name / "problem.pddl"


def textbook(name):
    return PDDL / "textbook" / f"{name.split('-')[0]}.pddl", PDDL / "textbook" / f"{name}.pddl"


DELIVERY = example("delivery")
ONE_WAY = example("one-way")
TOLLS = example("tolls")
SUSSMAN = textbook("hand-sussman")

# Iterative deepening never finishes this, and needs no memory for trying.
LAMPS = (
    "(define (domain lamps) (:predicates (lit ?l)) (:action on :parameters (?l) :effect (lit ?l)))",
    f"""(define (problem many) (:domain lamps) (:objects {" ".join(f"l{i}" for i in range(60))})
          (:init) (:goal (forall (?l) (lit ?l))))""",
)


def command(*words):
    return subprocess.run([COMMAND, *words], capture_output=True, text=True, check=False)


def command_json(*words):
    return json.loads(command(*words, "--json").stdout)


def python(code, *arguments):
    """Runs a script. The timeout only turns a hang into a failure."""
    words = [sys.executable, "-c", code, *arguments]
    return subprocess.run(words, capture_output=True, text=True, timeout=120, check=False)
