//! `schedlab run`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::arguments::{OpeningFlags, OutputFlags, SchedulingFlags, waves};
use super::output::{Output, complain, note};
use super::status::Status;
use crate::compile::{self, Checkpoint, Input, Opening, Options, RunOrigin};
use crate::compiler::Scheduler;
use crate::diagnostic::{Result, Source};
use crate::lab;
use crate::lab::diagnose::top_finding;
use crate::report::{self, DependenceGraphs, Report, html};
use crate::reuse::{Phase, Policy};
use crate::sched::phase_of;

/// Take a kernel through every phase, and estimate its cycles
#[derive(Args)]
#[command(after_help = "Example:\n  schedlab run km_kn_mn --target gfx942")]
pub struct Run {
    /// Source, IR, MIR, assembly, a code object, a folder of Triton's, a thread trace, or a workload; - for standard input
    input: String,
    /// The waves that share the simulated SIMD [default: a trace's, else 1]
    #[arg(long, value_parser = waves())]
    waves: Option<u32>,
    /// Print each pick, its rivals and the rule that decided to standard error
    #[arg(long)]
    trace: bool,
    /// Show every function in full, a long loop's order whole, and every instruction of a trace
    #[arg(long)]
    full: bool,
    /// List the hot loop in assembly, with each instruction's clock, stall and source line
    #[arg(long)]
    listing: bool,
    /// The form of the report [default: by the extension of -o, else text]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    output: OutputFlags,
    /// Stop after this scheduler, instead of reporting
    #[arg(long, value_enum, ignore_case = true, value_name = "PHASE", requires = "save")]
    #[arg(conflicts_with_all = ["resume", "output", "format", "trace"])]
    stop_after: Option<Pause>,
    /// Where to save the stopped run
    #[arg(long, value_name = "FILE", requires = "stop_after")]
    save: Option<PathBuf>,
    /// Go on from a run that was saved with the same input, target and scheduling flags
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    #[command(flatten)]
    opening: OpeningFlags,
    #[command(flatten)]
    scheduling: SchedulingFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    /// One page with the phases, the timeline and the register pressure
    Html,
    /// The timeline, as a trace for Perfetto
    Perfetto,
    /// The hot loop's graph with its pipeline edges, for Graphviz
    Dot,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Pause {
    /// With its re-entry stages. `reentry` and `allocation` mean the same
    #[value(aliases = ["reentry", "allocation"])]
    PreRa,
    /// Before waits are inserted
    PostRa,
}

impl Run {
    pub fn execute(self) -> Result<Status> {
        let format = self.output.format(self.format, Format::Text)?;
        let output = Output::open(self.save.as_deref().or(self.output.output.as_deref()))?;
        let options = Options { trace: self.trace, listing: self.listing, ..self.scheduling.options(Policy::Cached)? };
        let options = match format {
            Format::Text | Format::Json => options,
            Format::Html => html::recording(options),
            Format::Perfetto => Options { timeline: true, ..options },
            Format::Dot => Options { graphs: true, ..options },
        };
        let opening = Opening::from(self.opening);
        let input = Input::open(&self.input, &opening)?;
        output.spare(input.paths.iter().chain(&self.scheduling.files_with(&input)?).chain(&self.resume))?;
        let options = options.with_waves(&input, self.waves);
        let saved = self.resume.as_ref().map(|path| Checkpoint::read(&Source::read(path)?)).transpose()?;
        // A run that was saved with its strategy is the model's, and goes on as that.
        let is_for_compiler = saved.as_ref().is_none_or(|saved| !saved.has_strategy());
        let applied = if is_for_compiler { lab::for_compiler(&input, &options)? } else { None };
        let (input, options) = applied.unwrap_or((input, options));
        let origin = || RunOrigin::new(&input, &opening, &options);
        if let Some(pause) = self.stop_after {
            let last = if pause == Pause::PreRa { Scheduler::PreRa } else { Scheduler::PostRa };
            complain(&input.warnings);
            return output.write(&Checkpoint::take(&input, origin()?, &options, last)?.text()?).map(|()| Status::Done);
        }
        let mut outcome = match saved {
            Some(saved) => saved.resume(&input, &origin()?, &options)?,
            None => compile::run(&input, &options)?,
        };
        lab::note_stale_analyses(&input, &options, &mut outcome)?;
        let top_finding = match format {
            Format::Text | Format::Json | Format::Html => top_finding(&input, &options, &mut outcome, &())?,
            Format::Perfetto | Format::Dot => None,
        };
        complain(&outcome.warnings);
        for compiled in outcome.functions.iter().filter(|_| self.trace) {
            for attempt in &compiled.attempts {
                note(&report::trace(&input, compiled.after(phase_of(attempt.stage)), attempt));
            }
        }
        let report = || Report { top_finding: top_finding.clone(), ..Report::new(&input, &options, &outcome) };
        match format {
            Format::Text => output.write_text(&report().text(self.full))?,
            Format::Json => output.write_json(&report())?,
            Format::Html => output.write(&html::run(&input, &options, &outcome, top_finding.as_ref())?)?,
            Format::Perfetto => output.write_json(&report::perfetto(&input, &outcome.functions))?,
            Format::Dot => {
                let is_allocated = outcome.functions.iter().all(|compiled| compiled.input.allocated);
                let phase = if is_allocated { Phase::PostRa } else { Phase::PreRa };
                output.write_text(&DependenceGraphs::new(&input, &outcome.functions, phase).dot())?;
            }
        }
        Ok(Status::Done)
    }
}
