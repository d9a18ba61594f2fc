//! What the experiment is asked to do.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::result::StaleReadKind;
use crate::compile::Options;
use crate::reuse::Policy;

/// What [`reentry`](crate::reentry) looks for, and what it does with a finding. The default is what
/// `schedlab reentry` does with no flags.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReentryOptions {
    /// How each function is scheduled. By default its policy is [`Policy::Static`], which is LLVM's.
    pub run: Options,
    /// The kinds of difference that are findings. The others are notes.
    pub kinds: Vec<StaleReadKind>,
    /// The functions to report on, besides any that an input was opened with: each a mangled name, a demangled one,
    /// or a unique part of either. By default, all. The others are still compiled, since they write the counts.
    pub functions: Vec<String>,
    /// Also tries the functions in other orders, at most so many.
    pub orders: Option<usize>,
    /// The first seed of a search, and that of a sample of orders.
    pub seed: u64,
    /// Whether each finding is put to the compiler: the input's own, else the one that it was opened with.
    pub confirm: bool,
    /// Further compilers to put the findings to. A reproducer keeps showing its finding on each that does at first.
    pub other_compilers: Vec<PathBuf>,
    /// Whether the model also looks for findings under the profile of each release.
    pub releases: bool,
    /// Whether the first finding gets a reproducer, even without `shrink`.
    pub reproducer: bool,
    /// The reproducer's format, if not the input's. Only a workload can change, to IR.
    pub reproducer_format: Option<ReproducerFormat>,
    /// Whether the first finding gets a reproducer from which no function or instruction can go.
    pub shrink: bool,
    /// The most workloads that a search tries and cuts that shrinking does, if not 200 and 5000.
    pub budget: Option<usize>,
}

impl Default for ReentryOptions {
    fn default() -> Self {
        Self {
            run: Options { reuse: Policy::Static, ..Options::default() },
            kinds: StaleReadKind::OF_ONE_COMPILE.to_vec(),
            functions: Vec::new(),
            orders: None,
            seed: 0,
            confirm: false,
            other_compilers: Vec::new(),
            releases: false,
            reproducer: false,
            reproducer_format: None,
            shrink: false,
            budget: None,
        }
    }
}

/// The languages in which a reproducer can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ReproducerFormat {
    /// A workload's YAML.
    Workload,
    /// LLVM IR.
    Ir,
    /// MIR from before the pre-RA scheduler.
    Mir,
}

impl ReproducerFormat {
    /// The format that a file's ending stands for.
    pub fn of_path(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        [Self::Workload, Self::Ir, Self::Mir]
            .into_iter()
            .find(|format| extension.eq_ignore_ascii_case(format.extension()))
    }

    /// The ending of its files, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Workload => "yaml",
            Self::Ir => "ll",
            Self::Mir => "mir",
        }
    }
}
