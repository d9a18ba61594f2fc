//! What the safety check can find, and how the findings of two versions of a kernel compare.

use std::fmt;

use rustc_hash::FxHashMap;

use crate::program::{Function, InstId, SourceLine};
use crate::target::{PhysicalRegister, Target};

/// Two instructions that the hardware would not keep apart as they need.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SafetyFault {
    pub kind: FaultKind,
    /// The one that issues first.
    pub producer: FaultSite,
    pub consumer: FaultSite,
    /// The name of a register that the two share. Absent where a rule holds whatever their registers.
    pub register: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The producer is a load that no wait on `counter` has covered.
    ReadInFlight { counter: String },
    /// Likewise, so the load may arrive last and undo the consumer's write.
    OverwrittenInFlight { counter: String },
    /// `rule` is a key of the target's `wait_states.rules`.
    TooFewWaitStates { rule: String, needed: u32, found: u32 },
    /// `rule` is a key of the target's `repairs`, and `opcode` what would end the hazard.
    Unrepaired { rule: String, opcode: String },
}

/// An instruction, as a message names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FaultSite {
    pub id: InstId,
    pub opcode: String,
    /// Its assembly, or else its opcode.
    pub text: String,
    /// In the MIR or assembly that it was read from.
    pub line: Option<u32>,
    pub source_line: Option<SourceLine>,
    pub is_inline_asm: bool,
}

/// What a fault keeps when its kernel is scheduled and allocated anew: neither ids, positions nor registers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FaultKey<'a> {
    cause: &'static str,
    is_overwrite: bool,
    opcodes: [&'a str; 2],
    source_lines: [Option<&'a SourceLine>; 2],
    missing_states: u32,
}

impl SafetyFault {
    pub(super) fn new(
        target: &Target,
        function: &Function,
        kind: FaultKind,
        [producer, consumer]: [InstId; 2],
        register: PhysicalRegister,
    ) -> Self {
        let [produced, consumed] = [producer, consumer].map(|id| {
            let mut named = function[id].registers().filter_map(|operand| operand.as_physical());
            named.find(|found| found.overlaps(register))
        });
        // The first whole register that both name: a tuple's name would fill the line.
        let shared = produced.map(|produced| {
            let first = produced.first.max(register.first).max(consumed.map_or(0, |found| found.first));
            target.registers.name(PhysicalRegister { first: first & !1, halves: 2 })
        });
        Self {
            kind,
            producer: FaultSite::new(function, producer),
            consumer: FaultSite::new(function, consumer),
            register: shared.filter(|name| !name.is_empty()),
        }
    }

    /// `use-before-wait` or `missing-wait-states`.
    pub fn cause(&self) -> &'static str {
        match self.kind {
            FaultKind::ReadInFlight { .. } | FaultKind::OverwrittenInFlight { .. } => "use-before-wait",
            FaultKind::TooFewWaitStates { .. } | FaultKind::Unrepaired { .. } => "missing-wait-states",
        }
    }

    pub fn key(&self) -> FaultKey<'_> {
        let sites = [&self.producer, &self.consumer];
        FaultKey {
            cause: self.cause(),
            is_overwrite: matches!(self.kind, FaultKind::OverwrittenInFlight { .. }),
            opcodes: sites.map(|site| site.opcode.as_str()),
            source_lines: sites.map(|site| site.source_line.as_ref()),
            missing_states: match self.kind {
                FaultKind::TooFewWaitStates { needed, found, .. } => needed - found,
                _ => 0,
            },
        }
    }
}

/// The first fault of `after` that `before` lacks. Each fault of `before` excuses one with its key.
pub fn first_new<'a>(before: &'a [SafetyFault], after: &'a [SafetyFault]) -> Option<&'a SafetyFault> {
    let mut excused = FxHashMap::<FaultKey, usize>::default();
    for fault in before {
        *excused.entry(fault.key()).or_default() += 1;
    }
    for fault in after {
        match excused.get_mut(&fault.key()) {
            Some(left) if *left > 0 => *left -= 1,
            _ => return Some(fault),
        }
    }
    None
}

impl FaultSite {
    fn new(function: &Function, id: InstId) -> Self {
        let instruction = &function[id];
        let assembly = instruction.assembly.as_deref();
        let text = assembly.map_or(&instruction.opcode.name, |assembly| &assembly.text);
        Self {
            id,
            opcode: instruction.opcode.name.clone(),
            text: text.split_whitespace().collect::<Vec<_>>().join(" "),
            line: instruction.origin.map(|origin| origin.line),
            source_line: assembly.and_then(|assembly| assembly.source_line.clone()),
            is_inline_asm: instruction.is_inline_asm(),
        }
    }
}

impl fmt::Display for FaultSite {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "`{}`", self.text)?;
        match (&self.source_line, self.line) {
            (Some(source_line), _) => write!(formatter, " ({source_line})"),
            (None, Some(line)) => write!(formatter, " (line {line})"),
            (None, None) => Ok(()),
        }
    }
}

/// One line.
impl fmt::Display for SafetyFault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { kind, producer, consumer, register } = self;
        let loaded = register.as_deref().unwrap_or("a register");
        let through = register.as_ref().map(|name| format!(" on {name}")).unwrap_or_default();
        match kind {
            FaultKind::ReadInFlight { counter } => {
                write!(formatter, "{consumer} reads {loaded} before a wait on {counter} covers {producer}")
            }
            FaultKind::OverwrittenInFlight { counter } => {
                write!(formatter, "{consumer} overwrites {loaded} before a wait on {counter} covers {producer}")
            }
            FaultKind::TooFewWaitStates { rule, needed, found } => write!(
                formatter,
                "{consumer} has {found} of the {needed} wait states that it needs after {producer}{through} (rule `{rule}`)"
            ),
            FaultKind::Unrepaired { rule, opcode } => {
                write!(formatter, "{consumer} needs a `{opcode}` after {producer}{through} (rule `{rule}`)")
            }
        }
    }
}
