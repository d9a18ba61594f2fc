//! `schedlab schema`.

use clap::{Args, ValueEnum};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

use super::output::Output;
use super::{Status, targets};
use crate::diagnostic::Result;
use crate::iglp::Strategy;
use crate::profile::Profile;
use crate::target::Target;
use crate::{graph, lab, report, workload};

/// Print the JSON Schema of a file format, or of a command's JSON output
#[derive(Args)]
#[command(after_help = "Examples:\n  schedlab schema workload -o workload.schema.json\n  schedlab schema run")]
pub struct PrintSchema {
    /// A kind of file, or a command
    #[arg(value_enum, ignore_case = true)]
    of: Subject,
    /// Where to write it [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<std::path::PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Subject {
    /// A workload file
    Workload,
    /// A target file, which is also what `targets show` prints
    Target,
    /// A strategy file
    Strategy,
    /// A profile of a release of LLVM
    Profile,
    /// A file of dependence graphs, as an input, which is also what `schedule` writes of one
    #[value(alias = "schedule")]
    Graph,
    Run,
    Diagnose,
    Diff,
    Analyze,
    Gen,
    Explain,
    Reentry,
    Compare,
    Bench,
    Tune,
    CheckLlc,
    /// With --allocation
    CheckLlcAllocation,
    /// With --search
    CheckLlcSearch,
    TargetsList,
    /// With --opcode
    TargetsShow,
}

fn of_output<T: JsonSchema>() -> Schema {
    SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<T>()
}

impl PrintSchema {
    pub fn execute(self) -> Result<Status> {
        let schema = match self.of {
            Subject::Workload => workload::schema(),
            Subject::Target => Target::schema(),
            Subject::Strategy => Strategy::schema(),
            Subject::Profile => Profile::schema(),
            Subject::Graph => graph::schema(),
            Subject::Run => of_output::<report::Report>(),
            Subject::Diagnose => of_output::<lab::diagnose::Diagnosis>(),
            Subject::Diff => of_output::<report::diff::DiffReport>(),
            Subject::Analyze => of_output::<report::AnalysisReport>(),
            Subject::Gen => of_output::<report::DependenceGraphs>(),
            Subject::Explain => of_output::<report::ExplainReport>(),
            Subject::Reentry => of_output::<lab::carried_state::CarriedStateReport>(),
            Subject::Compare => of_output::<lab::Comparison>(),
            Subject::Bench => of_output::<lab::Benchmark>(),
            Subject::Tune => of_output::<report::TuneReport>(),
            Subject::CheckLlc => of_output::<lab::Agreement>(),
            Subject::CheckLlcAllocation => of_output::<lab::AllocationAgreement>(),
            Subject::CheckLlcSearch => of_output::<lab::differential::DifferentialSearch>(),
            Subject::TargetsList => of_output::<Vec<targets::Listed>>(),
            Subject::TargetsShow => of_output::<targets::Descriptions>(),
        };
        Output::open(self.output.as_deref())?.write_json(&schema)?;
        Ok(Status::Done)
    }
}
