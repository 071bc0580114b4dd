//! Runs one command of a transcript, as a user's shell would.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::project_root;

/// Makes the shell end with the status of the first command that failed inside a pipeline, if the
/// command line itself succeeds. `pipefail` would not do, since it changes what `&&` runs, and
/// counts the SIGPIPE (141) that a writer gets when `head` has had enough.
const PRELUDE: &str = r#"
exec 2>&1
shopt -s xpg_echo
note_pipeline() {
    [ $# -gt 1 ] || return 0
    for status_in_pipeline; do
        case $status_in_pipeline in
            0 | 141) ;;
            *) : "${failure_in_pipeline:=$status_in_pipeline}" ;;
        esac
    done
}
trap 'note_pipeline "${PIPESTATUS[@]}"' DEBUG
trap 'status=$?; [ $status != 0 ] || exit "${failure_in_pipeline:-0}"' EXIT
"#;

/// All that the command printed, and then `[exit N]` if it failed.
pub fn run(command: &str, folder: &Path) -> String {
    let output = Command::new("bash")
        .args(["-c", &format!("{PRELUDE}{command}")])
        .current_dir(folder)
        .env("PATH", search_path())
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .stdin(Stdio::null())
        .output()
        .unwrap();

    let printed = String::from_utf8_lossy(&output.stdout);
    if output.status.success() {
        printed.into_owned()
    } else {
        format!("{printed}\n[exit {}]", output.status.code().unwrap_or(-1))
    }
}

/// The user's `PATH`, after the folders of the binary under test and of the tests' tools.
fn search_path() -> String {
    let binary = match std::env::var_os("PERTINENT") {
        Some(binary) => PathBuf::from(binary),
        None => PathBuf::from(env!("CARGO_BIN_EXE_pertinent")),
    };
    let tools = project_root().join("crates/pertinent/tests/tools");
    let inherited = std::env::var("PATH").unwrap();
    format!("{}:{}:{inherited}", binary.parent().unwrap().display(), tools.display())
}

#[test]
fn a_failure_in_a_pipeline_is_the_status() {
    let run = |command| run(command, &project_root());

    assert_eq!(run("(echo out; exit 3) | cat"), "out\n\n[exit 3]");
    assert_eq!(run("(exit 3) | cat && echo later"), "later\n\n[exit 3]");
    assert_eq!(run("yes | head -1"), "y\n");
    assert_eq!(run("false; echo $?"), "1\n");
}
