//! `schedlab diff`.

use std::path::PathBuf;

use clap::Args;

use super::arguments::{OpeningFlags, OutputFlags, TextJsonOrHtml, waves};
use super::output::complain;
use super::progress::Bar;
use super::status::Status;
use crate::compile::{Input, Opening};
use crate::diagnostic::{Diagnostic, Result};
use crate::report::diff::{self, DiffOptions, DiffReport};
use crate::report::html;

/// Set two versions of a kernel side by side, or one under two compilers or sets of flags
#[derive(Args)]
#[command(after_help = "Examples:\n  schedlab diff samples/gemm-loop.s samples/gemm-loop.ll\n  \
schedlab diff samples/gemm-loop.ll --new-mllvm=-enable-post-misched=0 --check")]
pub struct Diff {
    /// Any input that `run` takes
    old: String,
    /// The same, after the change [default: the old one]
    new: Option<String>,
    /// The waves that share the simulated SIMD [default: a trace's, else each version's occupancy]
    #[arg(long, value_parser = waves())]
    waves: Option<u32>,
    /// Exit with 1 if a function has become slower or unsafe
    #[arg(long)]
    check: bool,
    /// The slowdown, in per cent, that is not yet one
    #[arg(long, value_name = "PERCENT", default_value_t = 100.0 * DiffOptions::default().tolerance)]
    tolerance: f64,
    /// How many times as much work an iteration of the new version does [default: as the code shows]
    #[arg(long, value_name = "RATIO")]
    work: Option<f64>,
    /// Show the loops whole, and those of functions that have not changed
    #[arg(long)]
    full: bool,
    /// The form of the report [default: by the extension of -o, else text]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<TextJsonOrHtml>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    opening: OpeningFlags,
    #[command(flatten, next_help_heading = "For one version alone")]
    sides: SideFlags,
}

#[derive(Args)]
struct SideFlags {
    /// The old version's compiler
    #[arg(long, value_name = "PROGRAM")]
    old_compiler: Option<PathBuf>,
    /// The new version's compiler
    #[arg(long, value_name = "PROGRAM")]
    new_compiler: Option<PathBuf>,
    /// The old version's release of LLVM
    #[arg(long, value_name = "N")]
    old_llvm: Option<String>,
    /// The new version's release of LLVM
    #[arg(long, value_name = "N")]
    new_llvm: Option<String>,
    /// A further flag for LLVM, for the old version
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    old_mllvm: Vec<String>,
    /// A further flag for LLVM, for the new version
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    new_mllvm: Vec<String>,
    /// A further flag for clang, for the old version
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    old_cflag: Vec<String>,
    /// A further flag for clang, for the new version
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    new_cflag: Vec<String>,
}

/// What one version has of its own.
#[derive(Default, PartialEq)]
struct Side {
    compiler: Option<PathBuf>,
    llvm: Option<String>,
    llvm_flags: Vec<String>,
    clang_flags: Vec<String>,
}

impl SideFlags {
    fn split(self) -> [Side; 2] {
        let side = |compiler, llvm, llvm_flags, clang_flags| Side { compiler, llvm, llvm_flags, clang_flags };
        [
            side(self.old_compiler, self.old_llvm, self.old_mllvm, self.old_cflag),
            side(self.new_compiler, self.new_llvm, self.new_mllvm, self.new_cflag),
        ]
    }
}

impl Side {
    fn open(self, name: &str, mut opening: Opening) -> Result<Input> {
        let (has_own_clang_flags, has_own_settings) = (!self.clang_flags.is_empty(), self != Self::default());
        opening.compiler = self.compiler.or(opening.compiler);
        opening.llvm = self.llvm.or(opening.llvm);
        opening.llvm_flags.extend(self.llvm_flags);
        opening.clang_flags.extend(self.clang_flags);
        let input = Input::open(name, &opening)?;
        // Otherwise two equal versions would pass for a change that does no harm.
        if has_own_clang_flags && !input.is_source() {
            return Err(Diagnostic::new(format!("`{name}` is not source, so a flag for clang would change nothing")));
        }
        if has_own_settings && input.is_assembly() {
            return Err(Diagnostic::new(format!("`{name}` is final code, which no compiler or flag would change")));
        }
        Ok(input)
    }
}

impl Diff {
    pub fn execute(self) -> Result<Status> {
        let format = self.output.format(self.format, TextJsonOrHtml::Text)?;
        let output = self.output.open()?;
        let [old_side, new_side] = self.sides.split();
        if self.new.is_none() && old_side == new_side {
            let help = "name a second input, or give one version its own compiler or flags, as --new-mllvm does";
            return Err(Diagnostic::new("there is only one version").help(help));
        }
        let new_name = self.new.as_ref().unwrap_or(&self.old);
        if self.old == "-" && new_name == "-" {
            return Err(Diagnostic::new("standard input can be only one of the two versions"));
        }
        let opening = Opening::from(self.opening);
        let old = old_side.open(&self.old, opening.clone())?;
        let new = new_side.open(new_name, opening)?;
        output.spare(old.files()?.into_iter().chain(new.files()?))?;
        let options = DiffOptions { waves: self.waves, tolerance: self.tolerance / 100.0, work: self.work };
        let (report, warnings) = diff::diff(&old, &new, &options, &Bar::new())?;
        complain(&warnings);
        match format {
            TextJsonOrHtml::Text => output.write_text(&report.text(self.full))?,
            TextJsonOrHtml::Json => output.write_json(&report)?,
            TextJsonOrHtml::Html => output.write(&html::diff(&report)?)?,
        }
        if self.check { check(&report) } else { Ok(Status::Done) }
    }
}

fn check(report: &DiffReport) -> Result<Status> {
    if report.functions.iter().any(|function| function.is_slower || function.new_fault.is_some()) {
        return Ok(Status::Found);
    }
    if let Some(function) = report.functions.iter().find(|function| function.is_work_in_doubt) {
        let message = format!("whether `{}` is slower depends on the work of an iteration", function.short_name);
        return Err(
            Diagnostic::new(message).help("give --work 1 if that is the same, or --work N after unrolling by N")
        );
    }
    if !report.is_complete {
        return Err(Diagnostic::new("the code is not all known, as a warning says, so the check is not complete"));
    }
    Ok(Status::Done)
}
