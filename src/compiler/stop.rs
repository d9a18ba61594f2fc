//! The points at which a compile can be stopped.

use crate::reuse::Phase;
use crate::target::{Family, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Scheduler {
    PreRa,
    PostRa,
}

/// How far a compile goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Before(Scheduler),
    After(Scheduler),
    Assembly,
}

impl Scheduler {
    pub fn phase(self) -> Phase {
        match self {
            Self::PreRa => Phase::PreRa,
            Self::PostRa => Phase::PostRa,
        }
    }

    /// The flag with which llc runs it alone, after the alias analyses that a whole compile would have.
    pub fn replay_flag(self, target: &Target) -> String {
        let own = if target.family == Family::Amdgpu { "amdgpu-aa,amdgpu-aa-wrapper," } else { "" };
        format!("-run-pass={own}tbaa,scoped-noalias-aa,{}", self.pass())
    }

    /// LLVM's name for the pass.
    pub fn pass(self) -> &'static str {
        match self {
            Self::PreRa => "machine-scheduler",
            Self::PostRa => "postmisched",
        }
    }
}

impl Stop {
    pub fn flag(self, target: Option<&Target>) -> Option<String> {
        match self {
            Self::Before(scheduler) => Some(format!("-stop-before={}", scheduler.pass())),
            // AMDGPU attaches more passes to its scheduler, and `-stop-after` would run them too.
            Self::After(Scheduler::PreRa) if target.is_some_and(|target| target.family == Family::Amdgpu) => {
                Some("-stop-before=amdgpu-pre-ra-optimizations".to_owned())
            }
            Self::After(scheduler) => Some(format!("-stop-after={}", scheduler.pass())),
            Self::Assembly => None,
        }
    }

    /// What messages call the output for the input `name`.
    pub fn output_name(self, name: &str) -> String {
        match self {
            Self::Before(scheduler) => format!("{name} (before {})", scheduler.pass()),
            Self::After(scheduler) => format!("{name} (after {})", scheduler.pass()),
            Self::Assembly => format!("{name} (as assembly)"),
        }
    }
}
