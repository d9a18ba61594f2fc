//! What a target's rules say of one opcode.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SchedClass;

/// The kind of work that an instruction does, the same on every target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Class {
    /// An MFMA, a WMMA or the like.
    #[serde(alias = "mfma")]
    Matrix,
    /// Vector arithmetic.
    Valu,
    /// A transcendental function.
    Trans,
    /// Scalar arithmetic.
    Salu,
    /// A read of LDS or shared memory.
    DsRead,
    /// A write to LDS or shared memory.
    DsWrite,
    /// Any other vector load.
    VmemRead,
    /// Any other vector store.
    VmemWrite,
    /// A scalar load or store.
    ScalarMemory,
    /// A workgroup barrier.
    Barrier,
    /// A branch or a return.
    Branch,
    /// A counter wait or a nop.
    Wait,
    /// A `COPY` between registers.
    Copy,
    /// Inline assembly.
    InlineAsm,
    /// Several instructions that are scheduled as one.
    Bundle,
    /// `sched_barrier`, `sched_group_barrier` or `iglp_opt`.
    Directive,
    /// Debug information.
    Debug,
    /// Emits no code.
    Meta,
    /// None of these.
    Other,
}

bitflags::bitflags! {
    /// Models `MCID::Flag` (MCInstrDesc.h) and, from `VALU` on, `SIInstrFlags` (SIDefines.h).
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u64 {
        const LOAD = 1;
        const STORE = 1 << 1;
        const SIDE_EFFECTS = 1 << 2;
        const FP_EXCEPTION = 1 << 3;
        const CALL = 1 << 4;
        const TERMINATOR = 1 << 5;
        /// Control never reaches the next instruction.
        const NO_FALLTHROUGH = 1 << 6;
        /// Ends a scheduling region, as calls and terminators do.
        const BOUNDARY = 1 << 7;
        const MOVE_IMMEDIATE = 1 << 8;
        const REMATERIALIZABLE = 1 << 9;
        /// Emits no code.
        const META = 1 << 10;
        /// Has no implicit operands of its own, so any that it carries only track liveness.
        const GENERIC = 1 << 11;
        const VALU = 1 << 12;
        const SALU = 1 << 13;
        const TRANS = 1 << 14;
        /// MFMA or SMFMAC, but not the moves to and from accumulators.
        const MFMA = 1 << 15;
        const WMMA = 1 << 16;
        const DS = 1 << 17;
        /// MUBUF or MTBUF.
        const BUFFER = 1 << 18;
        const IMAGE = 1 << 19;
        const SMEM = 1 << 20;
        /// Any FLAT encoding, the two below included.
        const FLAT = 1 << 21;
        const GLOBAL = 1 << 22;
        const SCRATCH = 1 << 23;
        const LDS_DMA = 1 << 24;
        const EXPORT = 1 << 25;
        const ATOMIC = 1 << 26;
        const DPP = 1 << 27;
        const SDWA = 1 << 28;
        /// A matrix instruction on f64.
        const DGEMM = 1 << 30;
        /// A matrix instruction that the hazard rules count as XDL.
        const XDL = 1 << 31;
        const DOT = 1 << 32;
        const FENCE = 1 << 33;
        const BARRIER_SIGNAL = 1 << 34;
        const BARRIER_WAIT = 1 << 35;
        /// Is fused with the producer of its carry or mask.
        const FUSES_CONDITION = 1 << 36;
        /// Has four register operands, which shortens a decoder group.
        const FOUR_REGISTERS = 1 << 37;
        /// The byte permute that IGLP strategy 1 looks for.
        const PERMUTE = 1 << 38;
        /// A transfer that the compiler never waits for by itself.
        const ASYNC = 1 << 41;
        /// Closes a group of asynchronous transfers.
        const ASYNC_MARK = 1 << 39;
        /// Waits until no more such groups are unfinished than its operand says.
        const ASYNC_WAIT = 1 << 40;
    }
}

/// What an explicit operand is for. Models `AMDGPU::OpName` (SIInstrInfo.td).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Result,
    Data,
    Data1,
    /// The per-lane address: `addr` or `vaddr`.
    Address,
    /// The uniform address: `saddr` or `sbase`.
    ScalarAddress,
    Resource,
    ScalarOffset,
    Offset,
    Offset0,
    Offset1,
    Source0,
    Source1,
    Source2,
    Other,
}

/// Models `MCInstrDesc` (MCInstrDesc.h).
#[derive(Clone, Debug)]
pub struct Opcode {
    pub name: String,
    pub class: Class,
    pub traits: Traits,
    /// By explicit operand, definitions first; may stop short.
    pub roles: Vec<Role>,
    /// What the compiler believes.
    pub timing: SchedClass,
    /// False where no rule gave a class, and the cautious default stands.
    pub known: bool,
}
