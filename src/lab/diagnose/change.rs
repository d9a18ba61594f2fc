//! The changes that may cure a finding, each as an edit that can be compiled and in the user's own terms.

use crate::compile::Input;
use crate::compiler::{CompilerKind, Producer, Scheduler};
use crate::program::InstId;
use crate::sched::STRATEGY_ATTRIBUTE;
use crate::target::{Family, Target};

/// Ids are those of the function as it reaches the pre-RA scheduler.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Keys and values.
    Attributes(Vec<(String, String)>),
    /// A flag of LLVM.
    Flag(String),
    SchedulerOff(Scheduler),
    /// `sched_barrier(0)` after each wait of the author's.
    FenceWaits,
    /// Nops in each piece of inline assembly that has one of these mnemonics.
    PadInlineAssembly {
        nops: String,
        at_end: Vec<String>,
        at_start: Vec<String>,
    },
    /// Alias scopes by which these LDS accesses do not touch what these transfers write.
    SeparateTransfers {
        transfers: Vec<InstId>,
        accesses: Vec<InstId>,
    },
    /// An empty use of this load's result, directly after it.
    UseAfter(InstId),
    /// `sched_barrier(0)` after the last of these.
    BarrierAfter(Vec<InstId>),
    /// These loads directly after the first of them, and `sched_barrier(0)` after them all.
    LoadsFirst(Vec<InstId>),
    /// `noalias` on each pointer parameter.
    RestrictParameters,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub edit: Edit,
    pub words: String,
    /// What must hold for the changed kernel to be right.
    pub condition: Option<String>,
}

impl Change {
    /// Both at once. Each must set attributes.
    pub fn and(self, other: Self) -> Self {
        let (Edit::Attributes(first), Edit::Attributes(second)) = (self.edit, other.edit) else {
            unreachable!("only attributes are set together")
        };
        Self {
            edit: Edit::Attributes([first, second].concat()),
            words: format!("{}, and {}", self.words, other.words),
            condition: self.condition.or(other.condition),
        }
    }

    pub fn only_if(self, condition: impl Into<String>) -> Self {
        Self { condition: Some(condition.into()), ..self }
    }
}

/// What the user writes, which decides the changes that are open to them and how they are spelt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// HIP, C or C++, or what was compiled from them.
    Clang,
    Triton,
    /// IR of their own, MIR or a workload.
    Llvm,
}

impl Dialect {
    pub fn of(input: &Input) -> Self {
        let Some(ir) = input.ir() else {
            return match input.is_assembly() {
                true if input.name.ends_with(".amdgcn") => Self::Triton,
                true => Self::Clang,
                false => Self::Llvm,
            };
        };
        // The MIR has the IR in it, even that of bitcode.
        match Producer::of(input.source().text.as_bytes()) {
            _ if ir.compiler.kind == CompilerKind::Triton => Self::Triton,
            Some(Producer::Triton) => Self::Triton,
            Some(Producer::Clang { .. }) => Self::Clang,
            None => Self::Llvm,
        }
    }

    /// An edit of the kernel's text, which Triton's authors cannot make.
    pub fn in_source(self, edit: Edit, for_clang: &str, for_llvm: &str) -> Option<Change> {
        match self {
            Self::Clang => Some(Change { edit, words: for_clang.to_owned(), condition: None }),
            Self::Llvm => Some(Change { edit, words: for_llvm.to_owned(), condition: None }),
            Self::Triton => None,
        }
    }

    pub fn flag(self, flag: &str) -> Option<Change> {
        self.in_source(
            Edit::Flag(flag.to_owned()),
            &format!("compile with `-mllvm {flag}`"),
            &format!("give llc `{flag}`"),
        )
    }

    pub fn scheduler_off(self, scheduler: Scheduler) -> Option<Change> {
        Some(Change { edit: Edit::SchedulerOff(scheduler), ..self.flag(switch_off(scheduler))? })
    }

    /// Clang has no spelling for an arbitrary attribute.
    pub fn attribute(self, key: &str, value: &str) -> Option<Change> {
        let words = match self {
            Self::Clang => return None,
            Self::Triton => format!("launch with `llvm_fn_attrs=\"{key}={value}\"`"),
            Self::Llvm => format!("give the function the attribute `\"{key}\"=\"{value}\"`"),
        };
        attribute_change(key, value, words)
    }

    pub fn scheduler(self, target: &Target, name: &str) -> Option<Change> {
        if target.family != Family::Amdgpu {
            return None;
        }
        self.attribute(STRATEGY_ATTRIBUTE, name).or_else(|| self.flag(&format!("-{STRATEGY_ATTRIBUTE}={name}")))
    }

    /// Asks for registers that let at least so many waves share a SIMD.
    pub fn waves(self, target: &Target, waves: u32) -> Option<Change> {
        let key = &target.occupancy.attributes.waves;
        match self {
            Self::Clang => {
                let words = format!("give the kernel `__attribute__((amdgpu_waves_per_eu({waves})))`");
                attribute_change(key, &waves.to_string(), words)
            }
            Self::Triton => {
                attribute_change(key, &format!("{waves},{waves}"), format!("launch with `waves_per_eu={waves}`"))
            }
            Self::Llvm => self.attribute(key, &waves.to_string()),
        }
    }

    /// Triton's `num_warps` also changes each thread's share of the tile, which no edit of the IR can follow.
    pub fn group_size(self, target: &Target, threads: u32) -> Option<Change> {
        let (key, value) = (&target.occupancy.attributes.group_size, format!("1,{threads}"));
        let change = match self {
            Self::Clang => attribute_change(key, &value, format!("give the kernel `__launch_bounds__({threads})`")),
            Self::Triton => None,
            Self::Llvm => self.attribute(key, &value),
        };
        Some(change?.only_if(format!("no launch has more than {threads} threads in a work-group")))
    }
}

/// Absent where the target has no such attribute.
pub fn attribute_change(key: &str, value: &str, words: String) -> Option<Change> {
    let edit = Edit::Attributes(vec![(key.to_owned(), value.to_owned())]);
    (!key.is_empty()).then_some(Change { edit, words, condition: None })
}

pub fn switch_off(scheduler: Scheduler) -> &'static str {
    match scheduler {
        Scheduler::PreRa => "-enable-misched=0",
        Scheduler::PostRa => "-enable-post-misched=0",
    }
}
