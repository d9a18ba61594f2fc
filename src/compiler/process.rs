//! One run of a program under a time limit, and what to tell the user when it goes wrong.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::process_group::ProcessGroup;
use super::slot_numbers::{self, SlotNumbers};
use crate::diagnostic::{Diagnostic, ErrorKind};
use crate::progress::{self, Progress};

pub const INSTALL: &str = "install LLVM 22 (`apt install llvm-22 clang-22`), or name an llc, a clang or a Python \
    that has Triton with --compiler; workloads, MIR and assembly need none";
pub const TIME_LIMIT: Duration = Duration::from_secs(300);
/// How much of a compiler's messages is passed on.
const MOST_LINES: usize = 24;
/// What LLVM says when it fails before it has a module: its parser, its bitcode reader, its verifier, its targets.
const UNREADABLE: [&str; 8] = [
    "<stdin>:",
    "failed to parse",
    "Producer: ",
    "Invalid record",
    "module cannot be verified",
    "unable to get target",
    "unknown target triple",
    "No available targets",
];
pub const CANCEL_INTERVAL: Duration = Duration::from_millis(100);
const EXIT_INTERVAL: Duration = Duration::from_millis(2);

/// What ends a run early.
#[derive(Clone, Debug)]
pub struct RunLimits {
    pub time: Duration,
    pub progress: Option<Arc<dyn Progress + Send>>,
}

impl Default for RunLimits {
    fn default() -> Self {
        Self { time: TIME_LIMIT, progress: None }
    }
}

/// What a program printed.
pub struct Printed {
    pub output: String,
    /// Its standard error: warnings and remarks.
    pub messages: String,
    /// From the dumps that stood among them.
    pub slot_numbers: Vec<SlotNumbers>,
}

pub enum RunFailure {
    Missing,
    System(io::Error),
    TemporaryFile(io::Error),
    UnknownProcessor(String),
    Refused(String),
    Crashed(ExitStatus, String),
    TimedOut(Duration),
    Cancelled,
}

impl From<io::Error> for RunFailure {
    fn from(error: io::Error) -> Self {
        Self::System(error)
    }
}

/// All three streams are unnamed files, so neither side can block the other.
pub fn run(
    program: &Path,
    arguments: &[impl AsRef<OsStr>],
    input: &[u8],
    limits: &RunLimits,
) -> Result<Printed, RunFailure> {
    let stdin = temporary_file(input)?;
    let mut stdout = temporary_file(b"")?;
    let mut stderr = temporary_file(b"")?;
    let group = ProcessGroup::new()?;
    let mut command = Command::new(program);
    command.args(arguments).stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut child = spawn(&group, &mut command)?;
    let status = limits.wait_for(&mut child);
    if status.is_err() {
        child.kill()?;
        child.wait()?;
    }
    drop(group);
    let status = status?;
    Printed::new(contents(&mut stdout)?, &contents(&mut stderr)?).ending_with(status)
}

pub fn spawn(group: &ProcessGroup, command: &mut Command) -> Result<Child, RunFailure> {
    group.spawn(command).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => RunFailure::Missing,
        _ => error.into(),
    })
}

pub fn temporary_file(contents: &[u8]) -> Result<File, RunFailure> {
    let filled = tempfile::tempfile().and_then(|mut file| {
        file.write_all(contents)?;
        file.rewind().map(|()| file)
    });
    filled.map_err(RunFailure::TemporaryFile)
}

impl RunLimits {
    /// It polls, because a handler for `SIGCHLD` is not a library's to install: the host may ignore that signal, or fork.
    pub(super) fn wait_for(&self, child: &mut Child) -> Result<ExitStatus, RunFailure> {
        self.wait(|time| {
            let start = Instant::now();
            while child.try_wait()?.is_none() && start.elapsed() < time {
                thread::sleep(EXIT_INTERVAL);
            }
            child.try_wait()
        })
    }

    /// Asks until there is an answer, or the run must end. `ask` may take about the time that it is given.
    pub(super) fn wait<T>(&self, mut ask: impl FnMut(Duration) -> io::Result<Option<T>>) -> Result<T, RunFailure> {
        let start = Instant::now();
        loop {
            let left = self.time.saturating_sub(start.elapsed());
            if let Some(answer) = ask(left.min(CANCEL_INTERVAL))? {
                return Ok(answer);
            }
            if self.progress.as_ref().is_some_and(|progress| progress.is_cancelled()) {
                return Err(RunFailure::Cancelled);
            }
            if left <= CANCEL_INTERVAL {
                return Err(RunFailure::TimedOut(self.time));
            }
        }
    }
}

pub fn contents(file: &mut File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The lines worth showing, each after a line break. Warnings and repeats must not crowd out the first error.
fn excerpt(messages: &str) -> String {
    let is_backtrace = |line: &str| line.starts_with("PLEASE submit") || line.starts_with("Stack dump:");
    let all = messages.trim_end().lines().take_while(|line| !is_backtrace(line));
    // Carets under different lines may be alike, so only lines with words count as repeats.
    let mut seen = FxHashSet::default();
    let lines: Vec<&str> = all.filter(|&line| !line.contains(char::is_alphabetic) || seen.insert(line)).collect();
    let first_error = lines.iter().position(|line| line.contains("error:") || line.contains("LLVM ERROR"));
    let skipped = first_error.filter(|&position| position > MOST_LINES / 2).unwrap_or(0);
    lines.iter().skip(skipped).take(MOST_LINES).map(|line| format!("\n{line:.300}")).collect()
}

pub fn temporary_file_error(error: &io::Error) -> Diagnostic {
    let folder = std::env::temp_dir();
    let reason = if folder.is_dir() { error.to_string() } else { "there is no such folder".to_owned() };
    let message = format!("cannot make a temporary file in `{}`: {reason}", folder.display());
    Diagnostic::new(message).of_kind(ErrorKind::Io).help("set TMPDIR to a folder that can be written")
}

impl Printed {
    pub fn new(output: String, standard_error: &str) -> Self {
        let (messages, slot_numbers) = slot_numbers::separate(standard_error);
        Self { output, messages, slot_numbers }
    }

    /// What a run that has printed this, and ended so, comes to.
    pub fn ending_with(self, status: ExitStatus) -> Result<Self, RunFailure> {
        let messages = &self.messages;
        // LLVM goes on with a generic processor, and then crashes or makes other code.
        if let Some((before, _)) = messages.split_once("' is not a recognized processor") {
            return Err(RunFailure::UnknownProcessor(before.rsplit('\'').next().unwrap_or(before).to_owned()));
        }
        if status.success() {
            return Ok(self);
        }
        // Triton refuses malformed IR by aborting.
        if (status.code().is_none() || messages.contains("Stack dump:")) && !messages.contains("failed to parse IR") {
            return Err(RunFailure::Crashed(status, excerpt(messages)));
        }
        Err(RunFailure::Refused(excerpt(messages)))
    }

    /// The program's own warnings about the input called `name`.
    pub fn warning(&self, program: &Path, name: &str) -> Option<Diagnostic> {
        let messages = excerpt(&self.messages).replace("<stdin>", name);
        if messages.is_empty() {
            return None;
        }
        let message = format!("`{}` says of `{name}`:{messages}", program.display());
        Some(Diagnostic::new(message).of_kind(ErrorKind::Compiler).warning())
    }
}

impl RunFailure {
    /// `name` is what the program was run on.
    pub fn explain(self, program: &Path, name: &str) -> Diagnostic {
        let program = program.display();
        let failure = |message: String| Diagnostic::new(message.replace("<stdin>", name)).of_kind(ErrorKind::Compiler);
        match self {
            Self::Missing => failure(format!("there is no `{program}`")).of_kind(ErrorKind::NoCompiler).help(INSTALL),
            Self::System(error) => failure(format!("cannot run `{program}`: {error}")).help(INSTALL),
            Self::TemporaryFile(error) => temporary_file_error(&error),
            // Another compiler may know it.
            Self::UnknownProcessor(processor) => {
                failure(format!("`{program}` does not know the processor {processor}"))
                    .of_kind(ErrorKind::Unreadable)
                    .help("name a newer compiler with --compiler, or check the name")
            }
            Self::Refused(messages) => {
                let is_unreadable = UNREADABLE.iter().any(|sign| messages.contains(sign));
                let kind = if is_unreadable { ErrorKind::Unreadable } else { ErrorKind::Compiler };
                failure(format!("`{program}` failed on `{name}`{messages}")).of_kind(kind)
            }
            Self::Crashed(status, messages) => failure(format!("`{program}` crashed on `{name}` ({status}){messages}"))
                .of_kind(ErrorKind::Crash)
                .help("check that the input is meant for this processor; if it is, try another --compiler"),
            Self::TimedOut(limit) => {
                failure(format!("`{program}` was stopped after {} seconds on `{name}`", limit.as_secs_f64()))
                    .of_kind(ErrorKind::Timeout)
                    .help(
                        "raise --compiler-timeout; LLVM's time grows steeply with the groups in a region, and \
                         `-stop-before=machine-scheduler` gives MIR without that cost",
                    )
            }
            Self::Cancelled => progress::cancelled(),
        }
    }
}
