//! One run of a program under a time limit, and what to tell the user when it goes wrong.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use wait_timeout::ChildExt;

use crate::diagnostic::Diagnostic;

pub const INSTALL: &str =
    "install LLVM 22 (`apt install llvm-22`), or name its llc with --llc; workloads and MIR need no llc";
/// How much of llc's complaint is passed on.
const MOST_LINES: usize = 12;

pub enum Failure {
    Missing,
    System(io::Error),
    Refused(String),
    Crashed(ExitStatus, String),
    Hung(Duration),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::System(error)
    }
}

/// Gives the standard output. All three streams are unnamed files, so neither side can block the other.
pub fn run(program: &Path, arguments: &[String], input: &[u8], limit: Duration) -> Result<String, Failure> {
    let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input)?;
    stdin.rewind()?;
    let started = Command::new(program)
        .args(arguments)
        .stdin(stdin)
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .spawn();
    let mut child = started
        .map_err(|error| if error.kind() == io::ErrorKind::NotFound { Failure::Missing } else { error.into() })?;
    let Some(status) = child.wait_timeout(limit)? else {
        child.kill()?;
        child.wait()?;
        return Err(Failure::Hung(limit));
    };
    if status.success() {
        return Ok(contents(stdout)?);
    }
    let complaint = contents(stderr)?;
    let has_crashed = status.code().is_none() || complaint.contains("Stack dump:");
    let lines =
        complaint.lines().take_while(|line| !line.starts_with("PLEASE submit") && !line.starts_with("Stack dump:"));
    let complaint: String = lines.take(MOST_LINES).map(|line| format!("\n{line:.300}")).collect();
    Err(if has_crashed { Failure::Crashed(status, complaint) } else { Failure::Refused(complaint) })
}

fn contents(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

impl Failure {
    /// `subject` is what the program was run on, in backquotes.
    pub fn explain(self, program: &Path, subject: &str) -> Diagnostic {
        let program = program.display();
        let named = |complaint: String| complaint.replace("<stdin>", subject.trim_matches('`'));
        let (message, help) = match self {
            Self::Missing => (format!("there is no `{program}`"), INSTALL),
            Self::System(error) => (format!("cannot run `{program}`: {error}"), INSTALL),
            Self::Refused(complaint) => (
                format!("`{program}` failed on {subject}{}", named(complaint)),
                "check --target; an input from a newer LLVM needs that release's llc, named with --llc",
            ),
            Self::Crashed(status, complaint) => (
                format!("`{program}` crashed on {subject} ({status}){}", named(complaint)),
                "check that the input is meant for this processor; if it is, try another llc with --llc",
            ),
            Self::Hung(limit) => (
                format!("`{program}` was stopped after {} seconds on {subject}", limit.as_secs_f64()),
                "raise --llc-timeout; llc's time grows steeply with the groups in a region, and `-stop-before=machine-scheduler` gives MIR without that cost",
            ),
        };
        Diagnostic::new(message).help(help)
    }
}
