//! The targets and releases that a comparison is for.

use indexmap::IndexSet;

use super::options::CompareOptions;
use crate::compile::Input;
use crate::diagnostic::{Diagnostic, Result};
use crate::lab::what_if::{self, USUAL_SCHEDULER};
use crate::profile::Profile;
use crate::target::Target;

/// One target under one release, both as the user named them.
pub struct BackEnd {
    pub target: String,
    /// Absent for the input's own.
    pub llvm: Option<String>,
    /// The values of `amdgpu-sched-strategy` that the model has for it.
    schedulers: Vec<String>,
}

/// Each once. A name that is no target's or release's is a faulty request, and no failed row.
pub fn back_ends(input: &Input, options: &CompareOptions) -> Result<Vec<BackEnd>> {
    let targets = each_or_own(&options.targets);
    let releases = each_or_own(&options.releases);
    if options.optimal.is_some() && releases.len() > 1 {
        return Err(Diagnostic::new("the best order is searched for under one release at a time"));
    }
    let mut back_ends = Vec::new();
    for &name in &targets {
        let named = name.map(|name| Target::load(name, &[])).transpose()?;
        let strategies = &named.as_ref().unwrap_or(&input.target).compiler.scheduling.strategies;
        for &llvm in &releases {
            llvm.map(|llvm| Profile::load(llvm)).transpose()?;
            back_ends.push(BackEnd {
                target: name.unwrap_or(&input.target.name).clone(),
                llvm: llvm.cloned(),
                schedulers: strategies.keys().cloned().collect(),
            });
        }
    }
    Ok(back_ends)
}

fn each_or_own(names: &[String]) -> IndexSet<Option<&String>> {
    if names.is_empty() { IndexSet::from([None]) } else { names.iter().map(Some).collect() }
}

/// A scheduler that only some targets or releases lack fails in their rows. One that all lack is a faulty request.
pub fn check_schedulers(back_ends: &[BackEnd], options: &CompareOptions) -> Result<()> {
    let modelled = back_ends.iter().flat_map(|back_end| &back_end.schedulers).map(String::as_str);
    let known: IndexSet<&str> = modelled.chain([USUAL_SCHEDULER]).collect();
    let Some(unknown) = options.schedulers.iter().find(|name| !known.contains(name.as_str())) else { return Ok(()) };
    let error = Diagnostic::new(format!("the model has no scheduler `{unknown}` here"));
    Err(error.help(format!("it has {}", Vec::from_iter(known).join(", "))))
}

impl BackEnd {
    /// Absent if the input is for this one already.
    pub fn input(&self, input: &Input, options: &CompareOptions) -> Result<Option<Input>> {
        let own_target = input.opening.target.as_ref().unwrap_or(&input.target.name);
        let is_own = options.targets.is_empty() || self.target == *own_target;
        let retargeted = if is_own { None } else { Some(what_if::on_target(input, &self.target)?) };
        match &self.llvm {
            Some(llvm) if self.llvm != input.opening.llvm => {
                what_if::under_release(retargeted.as_ref().unwrap_or(input), llvm).map(Some)
            }
            _ => Ok(retargeted),
        }
    }

    /// What tells its rows from those of the others, such as `gfx942, LLVM 23: `.
    pub fn prefix(&self, all: &[Self]) -> String {
        let mut parts = Vec::new();
        if all.iter().any(|other| other.target != self.target) {
            parts.push(self.target.clone());
        }
        if let Some(llvm) = self.llvm.as_ref().filter(|_| all.iter().any(|other| other.llvm != self.llvm)) {
            parts.push(if llvm.parse::<u32>().is_ok() { format!("LLVM {llvm}") } else { llvm.clone() });
        }
        if parts.is_empty() { String::new() } else { format!("{}: ", parts.join(", ")) }
    }
}
