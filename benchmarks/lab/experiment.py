"""Compares two of shakey's modes with Downward Lab. By default it runs on the examples in pddl/."""

import shutil
from pathlib import Path

from downward.reports.absolute import AbsoluteReport
from downward.suites import build_suite
from lab.experiment import ARGPARSER, Experiment

from shakey_parser import STATISTICS, shakey_parser

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = [f"{name}:problem.pddl" for name in ["delivery", "frogs", "one-way", "tolls"]]
ALGORITHMS = {"default": [], "optimal": ["--optimal"]}
SECONDS, MIB = 60, 4096


def main() -> None:
    ARGPARSER.add_argument("--shakey", default=shutil.which("shakey"), help="the binary")
    ARGPARSER.add_argument("--tasks", type=Path, default=ROOT / "pddl", help="a folder of domains")
    ARGPARSER.add_argument("--suite", action="append", help="DOMAIN or DOMAIN:PROBLEM; repeatable")
    ARGPARSER.add_argument("--results", type=Path, default=ROOT / "target/lab/runs")
    arguments = ARGPARSER.parse_args()
    if arguments.shakey is None:
        ARGPARSER.error("shakey is not on PATH: name it with --shakey")

    experiment = Experiment(path=str(arguments.results))
    experiment.add_resource("shakey", arguments.shakey)
    experiment.add_parser(shakey_parser())
    for task in build_suite(str(arguments.tasks.resolve()), arguments.suite or EXAMPLES):
        for algorithm, options in ALGORITHMS.items():
            run = experiment.add_run()
            run.add_resource("domain", task.domain_file, "domain.pddl", symlink=True)
            run.add_resource("problem", task.problem_file, "problem.pddl", symlink=True)
            # Lab limits CPU time, which more threads would use up sooner.
            solve = ["{shakey}", "solve", "{domain}", "{problem}", "--json", "--threads", "1"]
            run.add_command("solve", solve + options, time_limit=SECONDS, memory_limit=MIB)
            run.set_property("id", [algorithm, task.domain, task.problem])
            run.set_property("algorithm", algorithm)
            run.set_property("domain", task.domain)
            run.set_property("problem", task.problem)

    experiment.add_step("build", experiment.build)
    experiment.add_step("start", experiment.start_runs)
    experiment.add_step("parse", experiment.parse)
    experiment.add_fetcher(name="fetch")
    attributes = ["coverage", "unsolvable", "error", "cost", "total_time", "memory", *STATISTICS]
    experiment.add_report(AbsoluteReport(attributes=attributes), outfile="report.html")
    experiment.run_steps()


if __name__ == "__main__":
    main()
