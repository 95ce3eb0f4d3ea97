"""Turns the answer of `shakey solve --json` into Downward Lab's usual attributes."""

import json
from typing import Any

from lab.parser import Parser

# Lab's name for each field of the answer's `stats`.
STATISTICS = {
    "expansions": "expanded",
    "evaluations": "evaluated",
    "generated": "generated",
    "parse_time": "parse_s",
    "ground_time": "ground_s",
    "search_time": "search_s",
}
# The ways in which a run may end without a fault, named as Lab names Fast Downward's.
OUTCOMES = {
    "solved": "success",
    "unsolvable": "search-unsolvable",
    "gave-up": "search-unsolved-incomplete",
    "no-plan-within-bound": "search-unsolvable-within-bound",
    "memory-limit": "search-out-of-memory",
    "time-limit": "search-out-of-time",
    "unsupported": "search-unsupported",
}


def shakey_parser() -> Parser:
    """Return a parser for runs whose only output is shakey's answer."""
    parser = Parser()
    parser.add_function(parse)
    return parser


def parse(log: str, properties: dict[str, Any]) -> None:
    """Add what `log` says to the properties of its run."""
    try:
        answer = json.loads(log)
    except json.JSONDecodeError:
        answer = {"status": "no-answer", "diagnostics": []}
    status = answer["status"]
    properties["error"] = OUTCOMES.get(status, status)
    properties["coverage"] = int(status == "solved")
    properties["unsolvable"] = int(status == "unsolvable")
    if status not in OUTCOMES:
        messages = [found["message"] for found in answer["diagnostics"]]
        properties.setdefault("unexplained_errors", []).append("; ".join([status, *messages]))
    if "plan" in answer:
        properties["cost"] = answer["cost"]
        properties["plan_length"] = len(answer["plan"])
    # Lab's reports compare these on the tasks where every algorithm has them.
    if status == "solved":
        stats = answer["stats"]
        properties.update({name: stats[field] for name, field in STATISTICS.items()})
        properties["total_time"] = stats["parse_s"] + stats["ground_s"] + stats["search_s"]
        properties["memory"] = stats["peak_mib"] * 1024
