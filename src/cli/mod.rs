//! Arguments, files, exit codes and progress.

mod analysis_flags;
mod analyze;
mod apply;
mod arguments;
mod bench;
mod check_llc;
mod compare;
mod diagnose;
mod diff;
mod explain;
mod format;
mod generate;
mod manual;
mod output;
mod progress;
mod reentry;
mod run;
mod schedule;
mod schema;
mod status;
mod targets;
#[cfg(test)]
mod tests;
mod tune;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::status::Status;
use crate::diagnostic::Result;

/// Predicts, explains and tunes LLVM's instruction scheduling of GPU kernels.
#[derive(Parser)]
#[command(name = "schedlab", version, max_term_width = 110)]
#[command(after_help = "Example:\n  schedlab run km_kn_mn --target gfx942\n\n\
Exit status: 0 when done, 1 when --check found something, 2 on bad input or usage.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    Run(run::Run),
    Diagnose(diagnose::Diagnose),
    Diff(diff::Diff),
    Compare(compare::Compare),
    Explain(explain::Explain),
    Apply(apply::Apply),
    Bench(bench::Bench),
    Analyze(analyze::Analyze),
    Schedule(schedule::Schedule),
    Reentry(reentry::Reentry),
    Tune(tune::Tune),
    #[command(name = "gen", subcommand)]
    Generate(generate::Generate),
    CheckLlc(check_llc::CheckLlc),
    /// List, show and check machine models
    #[command(subcommand, after_help = "Example:\n  schedlab targets show gfx942")]
    Targets(targets::TargetsCommand),
    Schema(schema::PrintSchema),
    Completions(manual::Completions),
    Man(manual::Manual),
}

impl Command {
    fn execute(self) -> Result<Status> {
        match self {
            Self::Run(command) => command.execute(),
            Self::Diagnose(command) => command.execute(),
            Self::Diff(command) => command.execute(),
            Self::Compare(command) => command.execute(),
            Self::Explain(command) => command.execute(),
            Self::Apply(command) => command.execute(),
            Self::Bench(command) => command.execute(),
            Self::Analyze(command) => command.execute(),
            Self::Schedule(command) => command.execute(),
            Self::Reentry(command) => command.execute(),
            Self::Tune(command) => command.execute(),
            Self::Generate(command) => command.execute(),
            Self::CheckLlc(command) => command.execute(),
            Self::Targets(command) => command.execute(),
            Self::Schema(command) => command.execute(),
            Self::Completions(command) => command.execute(),
            Self::Man(command) => command.execute(),
        }
    }
}

/// Runs the `schedlab` command with the process's arguments.
pub fn main() -> ExitCode {
    ExitCode::from(main_with(std::env::args_os()))
}

/// Runs it with these arguments, of which the first is its own name, and gives the exit status.
pub fn main_with(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    match parse(&Vec::from_iter(arguments)).command.execute() {
        Ok(status) => status as u8,
        Err(error) => {
            output::complain([&error]);
            2
        }
    }
}

/// Only the command that runs has its flags built, since all together would take a tenth of a short run.
fn parse(arguments: &[OsString]) -> Arguments {
    // Help comes as an error too.
    Arguments::try_parse_from(arguments)
        .unwrap_or_else(|error| described().try_get_matches_from(arguments).err().unwrap_or(error).exit())
}

/// For lists of commands. Otherwise each gets its description only with its flags.
fn described() -> clap::Command {
    fn describe_like(command: clap::Command, built: &clap::Command) -> clap::Command {
        command.mut_subcommands(|child| {
            let twin = built.find_subcommand(child.get_name()).expect("both have the same commands");
            describe_like(child.about(twin.get_about().cloned().unwrap_or_default()), twin)
        })
    }
    describe_like(Arguments::command(), &manual::definition())
}
