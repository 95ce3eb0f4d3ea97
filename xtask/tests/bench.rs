//! The harness end to end, on a shell script that stands in for shakey.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

/// Each "problem" is the script that solves it, and each "plan" is its own verdict.
const PLANNER: &str = r#"#!/bin/sh
plan() { echo "{\"status\": \"$2\", \"cost\": $3}" > "$1"; }
if [ "$1" = validate ]; then cat "$5"; else echo >> "$2"; . "$3"; fi
"#;

const PROBLEMS: [(&str, &str); 6] = [
    ("good", r#"plan plan valid 7; echo '"expanded": 42'"#),
    ("bad", "plan plan invalid 7"),
    ("silent", "true"),
    ("crash", "echo oops; exit 101"),
    ("proof", "exit 11"),
    ("slow", r#"plan plan.1 valid 9; plan plan.2 valid 5; sleep 600 & echo $! > "$3.pid"; wait"#),
];

fn xtask(folder: &Path, arguments: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
    let output = command.args(arguments.split(' ')).current_dir(folder).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

/// A folder with `problems`, their `suite`, and programs that stand in for others.
fn stage(problems: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("it's 100% ").tempdir().unwrap();
    fs::create_dir(folder.path().join("d")).unwrap();
    let mut suite = String::from("domain\tproblem\n");
    for (name, script) in problems {
        fs::write(folder.path().join("d").join(name), script).unwrap();
        suite += &format!("calls\td/{name}\n");
    }
    let programs = [
        ("mock", PLANNER),
        ("checker", "#!/bin/sh\ngrep -q 7 \"$3\""),
        ("sbatch", "#!/bin/sh\necho '42;cluster'"),
    ];
    for (name, text) in [("suite", &*suite), ("calls", "")].into_iter().chain(programs) {
        fs::write(folder.path().join(name), text).unwrap();
        fs::set_permissions(folder.path().join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    folder
}

#[test]
fn runs_are_judged_resumed_and_reported() {
    let folder = stage(&PROBLEMS);
    let folder = folder.path();
    let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
    let bench = |more: &str| {
        xtask(folder, &format!("bench out --tasks . --suite suite --shakey mock {more}"))
    };

    // An anytime planner's best plan counts when it is stopped; another planner's does not.
    bench("shakey shakey-anytime --time-limit 1 --every 2").unwrap();
    let report = bench("shakey shakey-anytime --time-limit 1").unwrap();
    assert_eq!(read("calls").len(), 12, "no run is made twice");
    let runs = read("out/runs.tsv");
    let outcome = |planner: &str, problem: &str| {
        let mut rows = runs.lines().map(|line| line.split('\t').collect::<Vec<_>>());
        let row = rows.find(|row| row[0] == planner && row[3] == problem).unwrap();
        [row[6], row[9], row[10]].join(" ").trim().to_string()
    };
    assert_eq!(
        PROBLEMS.map(|(name, _)| outcome("shakey", &format!("d/{name}"))),
        ["solved 7.0 42", "invalid-plan", "error", "error", "unsolvable", "time-limit"]
    );
    assert_eq!(outcome("shakey-anytime", "d/slow"), "solved 5.0");
    assert!(!Path::new("/proc").join(read("d/slow.pid").trim()).exists(), "a child lives on");

    assert!(report.contains("| d | 6 | 2 | **3** |"), "{report}");
    assert!(report.contains("| shakey | d/bad | invalid plan |"), "{report}");
    assert_eq!(read("out/kept/shakey/d-crash.log"), "oops\n");
    assert!(read("out/cactus.svg").contains("shakey-anytime"));

    let check = "cross-check out --tasks . --checker checker";
    assert_eq!(xtask(folder, &format!("{check} shakey")).unwrap(), "Accepted 1 of 1 plans.\n");
    assert!(xtask(folder, check).unwrap_err().contains("not every plan"));

    assert!(bench("shakey --only good").unwrap_err().contains("other limits"));
    bench("shakey --only good --redo shakey").unwrap();
    assert_eq!(read("out/runs.tsv").lines().count(), 1 + 6 + 1);
}

#[test]
fn the_best_plan_of_a_maximised_metric_is_the_highest() {
    let plans = "plan plan.1 valid 3; plan plan.2 valid 8";
    let most = format!("{plans}\nexit\n(:METRIC ; of gain\n maximize (gain))");
    let least = format!("{plans}\nexit\n; (:metric maximize (gain))");
    let folder = stage(&[("least", &least), ("most", &most)]);
    xtask(folder.path(), "bench out shakey-anytime --tasks . --suite suite --shakey mock").unwrap();
    assert_eq!(column(folder.path(), "cost"), ["3.0", "8.0"]);
}

#[test]
fn policies_are_validated_as_far_as_time_allows() {
    let policy = |status| format!(r#"echo '{{"status": "{status}", "goal_probability": 0.7}}'"#);
    let [bad, good, large] = ["invalid", "valid", "time-limit"].map(policy);
    let folder = stage(&[("bad", &bad), ("good", &good), ("large", &large), ("none", "exit 11")]);
    let folder = folder.path();
    let report =
        xtask(folder, "bench out shakey-policy --tasks . --suite suite --shakey mock").unwrap();
    assert_eq!(column(folder, "status"), ["invalid-plan", "solved", "solved", "unsolvable"]);
    assert!(report.contains("| shakey-policy | 10 s, 8 GiB | 2 | 1 | 3 |"), "{report}");
    assert!(report.contains("Policies too large to validate in time: 1."), "{report}");
    let checked = xtask(folder, "cross-check out --tasks . --checker checker");
    assert_eq!(checked.unwrap(), "Accepted 2 of 2 policies.\n");
}

#[test]
fn killed_and_requeued_jobs_neither_lose_nor_double_a_result() {
    // The first time, this one is ended as Slurm ends a job: the planner, and then the harness.
    let killed = r#"if mkdir "$3.once"; then
        read -r _ _ _ harness _ < /proc/$PPID/stat; kill $harness; kill $$
    fi; plan plan valid 2"#;
    let folder = stage(&[("a", "plan plan valid 1"), ("b", killed), ("c", "plan plan valid 3")]);
    let folder = folder.path();
    let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
    let submit = "bench out shakey --tasks . --suite suite --shakey mock --slurm 2 --jobs 5";
    let job = |script: &str, index: &str| {
        let script = folder.join("out").join(script);
        let mut shell = Command::new("sh");
        shell.arg(&script).current_dir(script.parent().unwrap()).env("SLURM_ARRAY_TASK_ID", index);
        shell.output().unwrap().status.success()
    };
    assert!(xtask(folder, submit).unwrap().starts_with("Submitted 3 runs in 2 jobs, as array 42."));
    assert!(read("out/slurm-1/threads-1.sh").contains("#SBATCH --array=1-2%5\n"));
    assert!(read("out/slurm-1/report.sh").contains("#SBATCH --dependency=afterany:42\n"));

    assert!(!job("slurm-1/threads-1.sh", "1"));
    assert!(job("slurm-1/threads-1.sh", "2") && job("slurm-1/threads-1.sh", "2"));
    assert!(job("slurm-1/report.sh", ""));
    assert_eq!(column(folder, "cost"), ["1.0", "3.0"]);

    // The lost run is submitted again, and its first job is requeued as well.
    assert!(xtask(folder, submit).unwrap().starts_with("Submitted 1 runs in 1 jobs"));
    assert!(job("slurm-1/threads-1.sh", "1") && job("slurm-2/threads-1.sh", "1"));
    assert!(xtask(folder, submit).unwrap().contains("| d | 3 | 3 |"));
    assert_eq!(column(folder, "cost"), ["1.0", "2.0", "3.0"]);
    assert_eq!(read("calls").len(), 4, "only the killed run is made twice");
}

/// One column of the results.
fn column(folder: &Path, name: &str) -> Vec<String> {
    let table = fs::read_to_string(folder.join("out/runs.tsv")).unwrap();
    let mut rows = table.lines().map(|line| line.split('\t'));
    let at = rows.next().unwrap().position(|title| title == name).unwrap();
    rows.map(|mut row| row.nth(at).unwrap().into()).collect()
}
