"""Checks the properties that the experiment leaves after a run on the examples."""

import json
import sys
from pathlib import Path

runs = json.loads(Path(sys.argv[1]).read_text())
assert len(runs) == 8, runs.keys()
for name, run in runs.items():
    assert not run.get("unexplained_errors"), name
    assert run["error"] == ("search-unsolvable" if "one-way" in name else "success"), name
    assert run["coverage"] + run["unsolvable"] == 1, name
delivery = runs["optimal-delivery-problem.pddl"]
assert (delivery["cost"], delivery["plan_length"]) == (6, 6)
assert delivery["expansions"] > 0
