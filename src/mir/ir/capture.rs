//! Whether a function captures a pointer, so that another pointer may come to equal it.
//!
//! Models `PointerMayBeCaptured` (CaptureTracking.cpp).

use rustc_hash::FxHashMap;

use super::keywords::returns_its_argument;
use crate::ir::{IrBody, IrInstruction, IrModule, IrOperand, attribute, references};

/// LLVM gives up, and assumes a capture, after this many uses: `-capture-tracking-max-uses-to-explore`.
const MAX_USES: usize = 100;

/// Models `UseCaptureInfo` (CaptureTracking.h).
enum UseCapture {
    None,
    /// The result is another pointer to the same object.
    PassThrough,
    Captures,
}

pub struct CaptureTracker<'a, 'b> {
    module: &'b IrModule<'a>,
    /// For each pointer, the instruction of each of its uses.
    users: FxHashMap<&'a str, Vec<&'b IrInstruction<'a>>>,
}

impl<'a, 'b> CaptureTracker<'a, 'b> {
    pub fn new(module: &'b IrModule<'a>, body: &'b IrBody<'a>) -> Self {
        let mut users = FxHashMap::<_, Vec<_>>::default();
        // Whatever uses a pointer spells its type, which most of a kernel does not.
        let may_use_pointer = |found: &&IrInstruction| {
            !found.is_debug() && (found.after_opcode().contains("ptr") || found.after_opcode().contains('*'))
        };
        for instruction in body.instructions.iter().filter(may_use_pointer) {
            for (_, name, _) in references(instruction.after_opcode()).filter(|&(sigil, ..)| sigil == b'%') {
                users.entry(name).or_default().push(instruction);
            }
        }
        Self { module, users }
    }

    pub fn may_be_captured(&self, pointer: &'a str) -> bool {
        let mut pointers = vec![pointer];
        let mut followed = 0;
        let mut uses = 0;
        while let Some(&name) = pointers.get(followed) {
            followed += 1;
            for user in self.users.get(name).into_iter().flatten() {
                uses += 1;
                if uses > MAX_USES {
                    return true;
                }
                match self.classify(user, name) {
                    UseCapture::Captures => return true,
                    UseCapture::PassThrough => pointers.extend(user.result.filter(|result| !pointers.contains(result))),
                    UseCapture::None => {}
                }
            }
        }
        false
    }

    /// Models `DetermineUseCaptureKind`.
    fn classify(&self, user: &IrInstruction<'a>, pointer: &str) -> UseCapture {
        let is_pointer = |operand: IrOperand| operand.local() == Some(pointer);
        let captures = match user.opcode {
            "getelementptr" | "bitcast" | "addrspacecast" | "phi" | "select" => return UseCapture::PassThrough,
            // The address of a volatile access can be observed.
            "load" | "store" | "atomicrmw" | "cmpxchg" if user.has_keyword("volatile") => true,
            "icmp" | "ret" | "load" => false,
            // To be the address is harmless; to be the value that is stored is not.
            "store" => user.operands().take(1).any(is_pointer),
            "atomicrmw" | "cmpxchg" => user.operands().skip(1).any(is_pointer),
            "call" => match user.callee() {
                Some(callee) if returns_its_argument(&callee) => return UseCapture::PassThrough,
                Some(callee) => self.callee_captures(user, &callee, pointer),
                None => true,
            },
            _ => true,
        };
        if captures { UseCapture::Captures } else { UseCapture::None }
    }

    fn callee_captures(&self, call: &IrInstruction<'a>, callee: &str, pointer: &str) -> bool {
        let is_nocapture = |operand: IrOperand| {
            attribute(operand.attributes, "captures") == Some("none")
                || attribute(operand.attributes, "nocapture").is_some()
        };
        let declared = |position| self.module.function(callee)?.parameters().nth(position);
        let mut passed = call.arguments().enumerate().filter(|(_, argument)| argument.local() == Some(pointer));
        passed.any(|(position, argument)| !is_nocapture(argument) && !declared(position).is_some_and(is_nocapture))
    }
}
