//! The conditions of a run, and whose word each of them is.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::Input;
use crate::diagnostic::{Diagnostic, Result};
use crate::program::RunConditions;
use crate::sim::Estimate;

/// Where a condition of a run comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ConditionSource {
    /// Nothing is known, so the target's figure stands.
    Assumed,
    /// The user gave it.
    Given,
    /// A thread trace shows it.
    Traced,
}

/// What an estimate took the run to be like. It displays as one line, which is empty where neither matters.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Conditions {
    /// As [`Estimate::memory_latency`], but not rounded up to whole cycles.
    pub memory_latency: Option<u32>,
    /// Where that comes from.
    pub memory_latency_source: ConditionSource,
    /// As [`Estimate::lds_conflicts`].
    pub lds_conflicts: Option<f64>,
    /// Where that comes from.
    pub lds_conflicts_source: ConditionSource,
}

impl ConditionSource {
    fn of(is_given: bool, is_traced: bool) -> Self {
        match (is_given, is_traced) {
            (true, _) => Self::Given,
            (false, true) => Self::Traced,
            (false, false) => Self::Assumed,
        }
    }

    fn describe(self) -> &'static str {
        match self {
            Self::Assumed => "assumed",
            Self::Given => "as given",
            Self::Traced => "from the trace",
        }
    }
}

impl fmt::Display for Conditions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let latency = self
            .memory_latency
            .map(|clocks| format!("a memory latency of {clocks} clocks ({})", self.memory_latency_source.describe()));
        let conflicts = self.lds_conflicts.map(|factor| {
            let what = if factor > 1.0 {
                format!("LDS bank conflicts of factor {factor}")
            } else {
                "no LDS bank conflicts".to_owned()
            };
            format!("{what} ({})", self.lds_conflicts_source.describe())
        });
        formatter.write_str(&latency.into_iter().chain(conflicts).collect::<Vec<_>>().join(" and "))
    }
}

impl Input {
    /// What the user or a trace has said of the run.
    pub(super) fn run_conditions(&self, warnings: &mut Vec<Diagnostic>) -> Result<RunConditions> {
        let (opening, traced) = (&self.opening, self.calibration());
        let conditions = RunConditions {
            workgroup_waves: opening.workgroup_waves,
            memory_latency: opening.memory_latency.or(traced.and_then(|traced| traced.memory_latency)),
            lds_conflicts: opening.lds_conflicts.or(traced.and_then(|traced| traced.lds_conflicts)),
        };
        conditions.validate()?;
        if conditions.lds_conflicts.is_some_and(|factor| factor > 1.0) && self.target.hardware.banks.is_none() {
            let message = format!("bank conflicts are left out on {}, which has no model of banks", self.target.name);
            warnings.push(Diagnostic::new(message).warning());
        }
        let is_latency =
            |key: &&String| key.starts_with("hardware.") && (key.ends_with(".delay") || key.ends_with(".latency"));
        let mut keys = opening.overrides.iter().map(|(key, _)| key);
        if let Some((clocks, key)) = conditions.memory_latency.zip(keys.find(is_latency)) {
            let message = format!("accesses to memory take the run's {clocks} clocks, whatever `{key}` says");
            warnings.push(Diagnostic::new(message).warning());
        }
        Ok(conditions)
    }

    /// For an estimate of one of the input's functions.
    pub(crate) fn conditions(&self, estimate: &Estimate) -> Conditions {
        let (opening, traced) = (&self.opening, self.calibration());
        let traced_latency = traced.and_then(|traced| traced.memory_latency);
        let are_conflicts_traced = traced.is_some_and(|traced| traced.lds_conflicts.is_some());
        Conditions {
            memory_latency: estimate.memory_latency.map(|own| opening.memory_latency.or(traced_latency).unwrap_or(own)),
            memory_latency_source: ConditionSource::of(opening.memory_latency.is_some(), traced_latency.is_some()),
            lds_conflicts: estimate.lds_conflicts,
            lds_conflicts_source: ConditionSource::of(opening.lds_conflicts.is_some(), are_conflicts_traced),
        }
    }
}
