//! Which analyses run, and which variant of each.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::Serialize;

use crate::diagnostic::{Diagnostic, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum KernelAnalysis {
    Inlining,
    Interference,
    Dependence,
    StrengthReduction,
}

/// How the inlining bonus finds the globals that caller and callee share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalScan {
    /// Every global of the module, for each call.
    Module,
    /// Only those that a small callee uses much.
    Callee,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AccessVisit {
    /// Whether a function's "kernel" attribute is looked up only once.
    pub cache_kernel: bool,
    /// Whether the callback is a type parameter, not a trait object.
    pub generic: bool,
}

/// What a delinearized access is kept under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SplitCache {
    None,
    /// Instruction, loop and access function. Unsound: a split also depends on the other access.
    ByInstruction,
    /// Those and the array's sizes.
    BySizes,
}

/// How strength reduction finds a basis. All pick the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BasisSearch {
    Scan,
    /// Once a variable delta is in hand, passes over bases that cannot give a constant one.
    Filtered,
    Indexed,
}

/// One way to do one analysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(into = "&'static str")]
#[schemars(with = "String")]
pub enum AnalysisVariant {
    Inlining(GlobalScan),
    Interference(AccessVisit),
    Dependence(SplitCache),
    StrengthReduction(BasisSearch),
}

/// Each analysis's variants, LLVM 22's first.
const VARIANTS: [(&str, AnalysisVariant); 12] = [
    ("callee-scan", AnalysisVariant::Inlining(GlobalScan::Callee)),
    ("module-scan", AnalysisVariant::Inlining(GlobalScan::Module)),
    ("cached-generic", AnalysisVariant::Interference(AccessVisit { cache_kernel: true, generic: true })),
    ("cached-dyn", AnalysisVariant::Interference(AccessVisit { cache_kernel: true, generic: false })),
    ("lookup-generic", AnalysisVariant::Interference(AccessVisit { cache_kernel: false, generic: true })),
    ("lookup-dyn", AnalysisVariant::Interference(AccessVisit { cache_kernel: false, generic: false })),
    ("recompute", AnalysisVariant::Dependence(SplitCache::None)),
    ("instruction-cache", AnalysisVariant::Dependence(SplitCache::ByInstruction)),
    ("sized-cache", AnalysisVariant::Dependence(SplitCache::BySizes)),
    ("scan", AnalysisVariant::StrengthReduction(BasisSearch::Scan)),
    ("filtered", AnalysisVariant::StrengthReduction(BasisSearch::Filtered)),
    ("indexed", AnalysisVariant::StrengthReduction(BasisSearch::Indexed)),
];

impl KernelAnalysis {
    /// In the order in which they run.
    pub const ALL: [Self; 4] = [Self::Inlining, Self::Interference, Self::Dependence, Self::StrengthReduction];

    pub fn name(self) -> &'static str {
        match self {
            Self::Inlining => "inlining",
            Self::Interference => "interference",
            Self::Dependence => "dependence",
            Self::StrengthReduction => "strength-reduction",
        }
    }

    /// LLVM 22's comes first.
    pub fn variants(self) -> impl Iterator<Item = AnalysisVariant> {
        AnalysisVariant::all().filter(move |variant| variant.analysis() == self)
    }
}

impl AnalysisVariant {
    pub fn all() -> impl Iterator<Item = Self> {
        VARIANTS.into_iter().map(|(_, variant)| variant)
    }

    /// Unique among the variants of all analyses.
    pub fn name(self) -> &'static str {
        VARIANTS.into_iter().find(|&(_, variant)| variant == self).expect("the table lists every variant").0
    }

    pub fn analysis(self) -> KernelAnalysis {
        match self {
            Self::Inlining(_) => KernelAnalysis::Inlining,
            Self::Interference(_) => KernelAnalysis::Interference,
            Self::Dependence(_) => KernelAnalysis::Dependence,
            Self::StrengthReduction(_) => KernelAnalysis::StrengthReduction,
        }
    }
}

impl From<AnalysisVariant> for &'static str {
    fn from(variant: AnalysisVariant) -> Self {
        variant.name()
    }
}

fn by_name<T: Copy>(what: &str, text: &str, all: &[T], name: fn(T) -> &'static str) -> Result<T> {
    let wanted = text.trim().to_lowercase().replace('_', "-");
    let found = all.iter().copied().find(|&item| name(item) == wanted);
    found.ok_or_else(|| Diagnostic::unknown(what, text, all.iter().copied().map(name)))
}

impl FromStr for KernelAnalysis {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        by_name("analysis", text, &Self::ALL, Self::name)
    }
}

impl FromStr for AnalysisVariant {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        by_name("variant", text, &VARIANTS.map(|(_, variant)| variant), Self::name)
    }
}

/// The variant of each analysis that runs, in running order. The default is all four, as in LLVM 22.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct AnalysisChoices(Vec<AnalysisVariant>);

impl Default for AnalysisChoices {
    fn default() -> Self {
        Self(KernelAnalysis::ALL.into_iter().filter_map(|analysis| analysis.variants().next()).collect())
    }
}

impl AnalysisChoices {
    /// This variant, and no other analysis.
    pub fn only(variant: AnalysisVariant) -> Self {
        Self(vec![variant])
    }

    pub fn with(self, variant: AnalysisVariant) -> Self {
        let Self(mut variants) = self.without(variant.analysis());
        variants.push(variant);
        variants.sort_by_key(|variant| variant.analysis());
        Self(variants)
    }

    pub fn without(mut self, analysis: KernelAnalysis) -> Self {
        self.0.retain(|variant| variant.analysis() != analysis);
        self
    }

    pub fn variants(&self) -> &[AnalysisVariant] {
        &self.0
    }
}
