//! How addresses are computed: the pointers and integers that lead to a function's accesses.

use std::sync::OnceLock;

use cranelift_entity::entity_impl;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValueId(u32);
entity_impl!(ValueId, "value");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ValueType {
    /// The width of an integer or of a pointer's offsets, up to 64; 0 for every other type.
    pub bits: u8,
    /// The address space, if this is a pointer.
    pub space: Option<u32>,
}

/// An IR pointer or integer. Models `Value` (Value.h).
#[derive(Clone, Debug)]
pub struct Value {
    pub ty: ValueType,
    pub kind: ValueKind,
    /// Whether it is computed in a loop, and so may differ from itself an iteration later.
    pub in_loop: bool,
    /// A declared range: it lies from the first up to, but not including, the second, wrapping round.
    pub range: Option<(i64, i64)>,
    /// Filled in by the first query that needs it.
    pub sum: OnceLock<Box<Sum>>,
}

impl Value {
    pub fn new(ty: ValueType, kind: ValueKind) -> Self {
        Self { ty, kind, in_loop: false, range: None, sum: OnceLock::new() }
    }
}

#[derive(Clone, Debug)]
pub enum ValueKind {
    Opaque,
    Undefined,
    Null,
    Constant(i64),
    Root(Root),
    Step(Step),
    /// The same pointer, perhaps in another address space.
    Cast(ValueId),
    /// A pointer into the same object, such as a buffer resource made from it.
    Derived(ValueId),
    Convert(Conversion, Arithmetic, ValueId),
    Binary(Operator, Arithmetic, ValueId, ValueId),
    Select {
        condition: ValueId,
        arms: [ValueId; 2],
    },
    /// A value for each block that control may come from. Blocks are known by number.
    Phi {
        block: u32,
        incoming: Vec<(u32, ValueId)>,
    },
}

/// Where a pointer comes from. Models the results of `getUnderlyingObject` (ValueTracking.cpp).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    Global {
        extent: Option<Extent>,
    },
    Stack {
        extent: Option<Extent>,
        escapes: bool,
    },
    /// A `noalias` argument, or fresh memory from a call.
    Restricted {
        escapes: bool,
    },
    Argument {
        of_kernel: bool,
    },
    /// Read from memory in this address space.
    Loaded {
        from: u32,
    },
    /// Returned by a call or taken from an aggregate.
    Received,
}

/// The size of an object in bytes, without and with the padding of its alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub exact: u64,
    pub padded: u64,
}

/// `base + constant`, plus each index times its stride in bytes. Models `GEPOperator` (Operator.h).
#[derive(Clone, Debug)]
pub struct Step {
    pub base: ValueId,
    pub flags: Arithmetic,
    pub constant: i64,
    pub indices: Vec<(ValueId, i64)>,
}

bitflags::bitflags! {
    /// An operation's poison-generating flags, such as `nuw` and `inbounds`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Arithmetic: u8 {
        const NO_UNSIGNED_WRAP = 1;
        const NO_SIGNED_WRAP = 1 << 1;
        const IN_BOUNDS = 1 << 2;
        /// The operands of an `or` share no bit.
        const DISJOINT = 1 << 3;
        const NON_NEGATIVE = 1 << 4;
        /// A shift loses no bit.
        const EXACT = 1 << 5;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    ZeroExtend,
    SignExtend,
    Truncate,
    ToPointer,
    ToInteger,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    ShiftLeft,
    ShiftRight,
    SignedShiftRight,
    And,
    Or,
    Xor,
    Divide,
    Remainder,
    Minimum,
    Maximum,
    SignedMinimum,
    SignedMaximum,
}

/// A pointer as `base + constant + terms`, in arithmetic of `bits` bits.
/// Models `BasicAAResult::DecomposedGEP` (BasicAliasAnalysis.cpp).
#[derive(Clone, Debug)]
pub struct Sum {
    pub base: ValueId,
    pub bits: u8,
    pub constant: i64,
    pub terms: SmallVec<[Term; 4]>,
    /// The flags that all its GEPs have.
    pub flags: Arithmetic,
}

/// `scale * index`. Models `VariableGEPIndex` (BasicAliasAnalysis.cpp).
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub index: Index,
    pub scale: i64,
    /// Whether the product cannot overflow.
    pub is_exact: bool,
    /// Whether the product is subtracted.
    pub is_negated: bool,
    /// The least and the greatest that the index can be.
    pub bounds: (i64, i64),
}

/// A value that is truncated, then sign-extended, then zero-extended, each by so many bits.
/// Models `CastedValue` (BasicAliasAnalysis.cpp).
#[derive(Clone, Copy, Debug)]
pub struct Index {
    pub value: ValueId,
    pub truncated: u8,
    pub sign_extended: u8,
    pub zero_extended: u8,
    pub is_non_negative: bool,
}
