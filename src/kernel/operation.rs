//! One operation of a kernel.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::expression::Expression;
use super::ids::{FunctionId, GlobalId, KernelValueId, OperationId};
use crate::program::Directive;

/// A run of a value's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WordRange {
    pub value: KernelValueId,
    pub first: u8,
    pub words: u8,
}

impl From<KernelValueId> for WordRange {
    /// All of an integer or a pointer; the first word of anything wider.
    fn from(value: KernelValueId) -> Self {
        Self { value, first: 0, words: 1 }
    }
}

impl WordRange {
    /// `words` words, from the `first` of this part.
    pub fn slice(self, first: u8, words: u8) -> Self {
        debug_assert!(first + words <= self.words, "a slice lies within its part");
        Self { value: self.value, first: self.first + first, words }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Argument {
    Value(WordRange),
    /// The same bits in every word.
    Constant(i64),
    /// A pointer to the start of a global.
    Global(GlobalId),
}

impl From<WordRange> for Argument {
    fn from(part: WordRange) -> Self {
        Self::Value(part)
    }
}

impl From<KernelValueId> for Argument {
    fn from(value: KernelValueId) -> Self {
        Self::Value(value.into())
    }
}

impl From<PointerBase> for Argument {
    fn from(base: PointerBase) -> Self {
        match base {
            PointerBase::Global(global) => Self::Global(global),
            PointerBase::Value(value) => value.into(),
        }
    }
}

impl Argument {
    pub fn part(self) -> Option<WordRange> {
        match self {
            Self::Value(part) => Some(part),
            Self::Constant(_) | Self::Global(_) => None,
        }
    }
}

/// A pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PointerBase {
    Global(GlobalId),
    /// A parameter, a local, or the result of an operation.
    Value(KernelValueId),
}

/// Some bytes of memory, `offset` bytes from `base`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelAccess {
    pub base: PointerBase,
    pub offset: Expression,
    /// Of a load or a store: 1, 2, or four for each word of its value.
    pub bytes: u32,
    pub volatile: bool,
}

/// What a matrix product multiplies. It always adds into 32-bit sums.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Element {
    #[default]
    F16,
    Bf16,
    F32,
    I8,
}

impl Element {
    pub const ALL: [Self; 4] = [Self::F16, Self::Bf16, Self::F32, Self::I8];

    pub fn name(self) -> &'static str {
        match self {
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::F32 => "f32",
            Self::I8 => "i8",
        }
    }

    pub fn bytes(self) -> u32 {
        match self {
            Self::I8 => 1,
            Self::F16 | Self::Bf16 => 2,
            Self::F32 => 4,
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// Of the numbers of words that a target's products take of each factor, the one to use for factors of
/// `words`: the most that they fill or, failing that, the fewest, with their words repeated.
pub fn product_depth(offered: impl Iterator<Item = usize> + Clone, words: usize) -> Option<usize> {
    let offered = offered.filter(|&depth| depth > 0);
    offered.clone().filter(|&depth| depth <= words).max().or(offered.min())
}

/// Arithmetic, word by word. An argument of one word serves every word of a wider result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum KernelOperator {
    /// Copies its argument, which may be a constant or a pointer.
    Mov,
    /// The thread's number in its workgroup.
    Thread,
    Add,
    Sub,
    Mul,
    And,
    Shl,
    Shr,
    Fadd,
    Fmul,
    Fmax,
    Fma,
    /// Two to the power of its argument.
    Exp,
    /// The reciprocal.
    Rcp,
    /// From f32 to f16, in the low half of the word.
    Cvt,
    /// Joins two f16 into a word.
    Pack,
    /// Picks four bytes of two words, as the third argument says.
    Perm,
}

impl KernelOperator {
    /// Each operator, with its name and the number of its arguments.
    pub const ALL: [(Self, &'static str, usize); 17] = [
        (Self::Mov, "mov", 1),
        (Self::Thread, "thread", 0),
        (Self::Add, "add", 2),
        (Self::Sub, "sub", 2),
        (Self::Mul, "mul", 2),
        (Self::And, "and", 2),
        (Self::Shl, "shl", 2),
        (Self::Shr, "shr", 2),
        (Self::Fadd, "fadd", 2),
        (Self::Fmul, "fmul", 2),
        (Self::Fmax, "fmax", 2),
        (Self::Fma, "fma", 3),
        (Self::Exp, "exp", 1),
        (Self::Rcp, "rcp", 1),
        (Self::Cvt, "cvt", 1),
        (Self::Pack, "pack", 2),
        (Self::Perm, "perm", 3),
    ];

    pub fn name(self) -> &'static str {
        let (operator, name, _) = Self::ALL[self as usize];
        debug_assert_eq!(operator, self, "the table is in the order of the variants");
        name
    }

    /// Whether its result is an integer that is the same in all threads if its arguments are.
    pub fn keeps_uniform(self) -> bool {
        matches!(self, Self::Mov | Self::Add | Self::Sub | Self::Mul | Self::And | Self::Shl | Self::Shr)
    }
}

/// Runs `body` with `counter` at 0, 1, ... `trips - 1`, and at least once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CountedLoop {
    /// Assigned by nothing else, and read only in the body.
    pub counter: KernelValueId,
    pub trips: Expression,
    pub body: Vec<OperationId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OperationKind {
    Compute {
        operator: KernelOperator,
        result: WordRange,
        arguments: Vec<Argument>,
    },
    /// `result = left * right + addend`: a thread's share of a 32x32 tile, so 16 words of sums from
    /// 1, 2 or 4 words of each factor. Without an addend the sums start at zero.
    Matrix {
        element: Element,
        result: WordRange,
        left: WordRange,
        right: WordRange,
        addend: Option<WordRange>,
    },
    /// `result = base + index * scale`, in bytes.
    Gep {
        result: KernelValueId,
        base: PointerBase,
        index: Argument,
        scale: i64,
    },
    Load {
        result: WordRange,
        from: KernelAccess,
    },
    Store {
        value: Argument,
        to: KernelAccess,
    },
    /// Both accesses have the same size.
    Memcpy {
        to: KernelAccess,
        from: KernelAccess,
    },
    Call {
        result: Option<KernelValueId>,
        callee: FunctionId,
        arguments: Vec<Argument>,
    },
    /// Keeps its arguments alive up to here, and emits no code.
    Use(Vec<Argument>),
    /// Only ever the last operation of a function.
    Return(Argument),
    /// Waits for the workgroup, and makes its earlier writes visible.
    Barrier,
    Directive(Directive),
    Loop(CountedLoop),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelOperation {
    pub action: OperationKind,
    /// The line of the workload that wrote it, or that names its generator, from 1.
    pub line: u32,
}

impl OperationKind {
    /// What it assigns. Of a call, the one word that a function may return.
    pub fn result(&self) -> Option<WordRange> {
        match *self {
            Self::Compute { result, .. } | Self::Matrix { result, .. } | Self::Load { result, .. } => Some(result),
            Self::Gep { result, .. } | Self::Loop(CountedLoop { counter: result, .. }) => Some(result.into()),
            Self::Call { result, .. } => result.map(WordRange::from),
            _ => None,
        }
    }

    /// The memory that it reads, calls aside.
    pub fn loaded(&self) -> Option<&KernelAccess> {
        match self {
            Self::Load { from, .. } | Self::Memcpy { from, .. } => Some(from),
            _ => None,
        }
    }

    /// The memory that it writes, calls aside.
    pub fn stored(&self) -> Option<&KernelAccess> {
        match self {
            Self::Store { to, .. } | Self::Memcpy { to, .. } => Some(to),
            _ => None,
        }
    }

    /// All that it reads, with the bases and symbols of its addresses; a loop's body is not included.
    pub fn arguments(&self) -> Vec<Argument> {
        let mut all = match self {
            Self::Compute { arguments, .. } | Self::Call { arguments, .. } | Self::Use(arguments) => arguments.clone(),
            Self::Matrix { left, right, addend, .. } => {
                [*left, *right].into_iter().chain(*addend).map(Argument::Value).collect()
            }
            Self::Gep { base, index, .. } => vec![(*base).into(), *index],
            Self::Store { value, .. } | Self::Return(value) => vec![*value],
            Self::Loop(inner) => inner.trips.symbols().map(Argument::from).collect(),
            Self::Load { .. } | Self::Memcpy { .. } | Self::Barrier | Self::Directive(_) => Vec::new(),
        };
        for access in self.loaded().into_iter().chain(self.stored()) {
            all.push(access.base.into());
            all.extend(access.offset.symbols().map(Argument::from));
        }
        all
    }

    /// The same action on other values, as when it moves to another function. `rename` must give
    /// different values for different ones. A loop keeps the ids of its body.
    pub fn renamed(&self, rename: impl Fn(KernelValueId) -> KernelValueId) -> Self {
        let part = |part: &WordRange| WordRange { value: rename(part.value), ..*part };
        let argument = |argument: &Argument| argument.part().map_or(*argument, |found| part(&found).into());
        let list = |arguments: &[Argument]| arguments.iter().map(argument).collect();
        let base = |base: &PointerBase| match *base {
            PointerBase::Value(value) => PointerBase::Value(rename(value)),
            PointerBase::Global(_) => *base,
        };
        let access =
            |old: &KernelAccess| KernelAccess { base: base(&old.base), offset: old.offset.renamed(&rename), ..*old };
        match self {
            Self::Compute { operator, result, arguments } => {
                Self::Compute { operator: *operator, result: part(result), arguments: list(arguments) }
            }
            Self::Matrix { element, result, left, right, addend } => Self::Matrix {
                element: *element,
                result: part(result),
                left: part(left),
                right: part(right),
                addend: addend.as_ref().map(part),
            },
            Self::Gep { result, base: from, index, scale } => {
                Self::Gep { result: rename(*result), base: base(from), index: argument(index), scale: *scale }
            }
            Self::Load { result, from } => Self::Load { result: part(result), from: access(from) },
            Self::Store { value, to } => Self::Store { value: argument(value), to: access(to) },
            Self::Memcpy { to, from } => Self::Memcpy { to: access(to), from: access(from) },
            Self::Call { result, callee, arguments } => {
                Self::Call { result: result.map(&rename), callee: *callee, arguments: list(arguments) }
            }
            Self::Use(arguments) => Self::Use(list(arguments)),
            Self::Return(value) => Self::Return(argument(value)),
            Self::Barrier | Self::Directive(_) => self.clone(),
            Self::Loop(CountedLoop { counter, trips, body }) => {
                Self::Loop(CountedLoop { counter: rename(*counter), trips: trips.renamed(&rename), body: body.clone() })
            }
        }
    }
}
