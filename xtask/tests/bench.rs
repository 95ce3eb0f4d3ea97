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
    let output = command.args(arguments.split(' ')).current_dir(folder).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn runs_are_judged_resumed_and_reported() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
    fs::create_dir(folder.join("d")).unwrap();
    let mut suite = String::from("domain\tproblem\n");
    for (name, script) in PROBLEMS {
        fs::write(folder.join("d").join(name), script).unwrap();
        suite += &format!("calls\td/{name}\n");
    }
    let checker = "#!/bin/sh\ngrep -q 7 \"$3\"";
    for (name, text) in [("suite", &*suite), ("calls", ""), ("mock", PLANNER), ("checker", checker)]
    {
        fs::write(folder.join(name), text).unwrap();
        fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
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

    assert!(report.contains("| d | 6 | 1 | **2** |"), "{report}");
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
