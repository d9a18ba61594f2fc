//! The AMDGPU intrinsics that bear on scheduling.

use super::IrInstruction;

pub const SCHED_BARRIER: &str = "llvm.amdgcn.sched.barrier";
pub const SCHED_GROUP_BARRIER: &str = "llvm.amdgcn.sched.group.barrier";
pub const IGLP_OPT: &str = "llvm.amdgcn.iglp.opt";

/// What an instruction means to the scheduler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IrRole {
    /// A `sched_group_barrier` or an `iglp_opt`.
    Pipeline,
    /// A `sched_barrier` that lets some classes cross.
    MaskedBarrier,
    /// A `sched_barrier(0)`.
    RegionBoundary,
    SetPriority,
    SetRegister,
    WorkgroupBarrier,
    Matrix,
    Terminator,
    Other,
}

impl IrRole {
    pub fn of(instruction: &IrInstruction<'_>) -> Self {
        if instruction.is_terminator() {
            return Self::Terminator;
        }
        let Some(callee) = instruction.callee() else { return Self::Other };
        let first_argument = || instruction.arguments().next()?.integer();
        match &*callee {
            SCHED_GROUP_BARRIER | IGLP_OPT => Self::Pipeline,
            SCHED_BARRIER if first_argument() == Some(0) => Self::RegionBoundary,
            SCHED_BARRIER => Self::MaskedBarrier,
            "llvm.amdgcn.s.setprio" => Self::SetPriority,
            "llvm.amdgcn.s.setreg" => Self::SetRegister,
            "llvm.amdgcn.s.barrier" | "llvm.amdgcn.s.barrier.signal" => Self::WorkgroupBarrier,
            name if [".mfma.", ".smfmac.", ".wmma.", ".swmmac."].iter().any(|word| name.contains(word)) => Self::Matrix,
            _ => Self::Other,
        }
    }

    /// Whether `SIInstrInfo::isSchedulingBoundary` (SIInstrInfo.cpp) will hold the call to be a boundary.
    pub fn ends_region(self) -> bool {
        matches!(self, Self::RegionBoundary | Self::SetPriority | Self::SetRegister)
    }
}
