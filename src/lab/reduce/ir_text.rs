//! Edits of LLVM IR.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::reducible::{IglpEdit, Reducible, WRITER_MARK, without_stale_lines};
use crate::diagnostic::Result;
use crate::ir::cursor::span;
use crate::ir::{Entity, EntityKind, IGLP_OPT, IrBody, IrEditor, IrFunction, IrInstruction, IrModule, references};

pub struct IrText<'a> {
    text: &'a str,
    definitions: Vec<(IrFunction<'a>, IrBody<'a>)>,
}

impl<'a> IrText<'a> {
    pub fn read(text: &'a str) -> Self {
        let module = IrModule::parse(text);
        Self { text, definitions: module.definitions().map(|function| (function.clone(), function.body())).collect() }
    }

    /// `edit` is given each `iglp_opt`'s function, and how many come before it there.
    pub fn edit_iglp_opts(&self, edit: impl Fn(&str, usize) -> IglpEdit) -> String {
        let mut editor = IrEditor::new(self.text);
        for (function, body) in &self.definitions {
            let calls = body.instructions.iter().filter(|call| call.callee().is_some_and(|callee| callee == IGLP_OPT));
            for (ordinal, call) in calls.enumerate() {
                // It is written anew, so that it has one line to itself and loses any earlier mark.
                editor.remove(call.text);
                let arguments: Vec<String> =
                    call.arguments().map(|given| format!("{} {}", given.ty, given.value)).collect();
                let line = format!("call void @{IGLP_OPT}({})", arguments.join(", "));
                match edit(&function.name, ordinal) {
                    IglpEdit::Keep => editor.insert_before(call.text, &line),
                    IglpEdit::Mark => editor.insert_before(call.text, &format!("{line} {WRITER_MARK}")),
                    IglpEdit::Remove => {}
                }
            }
        }
        without_stale_lines(&editor.finish())
    }

    /// Each instruction that can go, after its function's position.
    fn pieces(&self) -> impl Iterator<Item = (usize, &IrInstruction<'a>)> {
        let all = self.definitions.iter().enumerate();
        let all = all.flat_map(|(position, (_, body))| body.instructions.iter().map(move |found| (position, found)));
        all.filter(|(_, instruction)| !instruction.is_terminator())
    }
}

impl Reducible for IrText<'_> {
    fn function_count(&self) -> usize {
        self.definitions.len()
    }

    fn piece_count(&self) -> usize {
        self.pieces().count()
    }

    fn instruction_count(&self) -> usize {
        self.definitions.iter().map(|(_, body)| body.instructions.len()).sum()
    }

    fn without_functions(&self, cut: Range<usize>) -> Result<String> {
        let mut editor = IrEditor::new(self.text);
        self.definitions[cut].iter().for_each(|(function, _)| editor.remove(function.text));
        let text = editor.finish();
        Ok(without_unused_entities(&text, &text))
    }

    /// What read their results reads zero.
    fn without_pieces(&self, cut: Range<usize>) -> Result<String> {
        let mut editor = IrEditor::new(self.text);
        let mut gone = FxHashSet::default();
        for (function, instruction) in self.pieces().take(cut.end).skip(cut.start) {
            editor.remove(instruction.text);
            gone.extend(instruction.result.map(|name| (function, name)));
        }
        for (function, (_, body)) in self.definitions.iter().enumerate() {
            for (sigil, name, spelling) in body.instructions.iter().flat_map(|found| references(found.after_opcode())) {
                if sigil == b'%' && gone.contains(&(function, name)) {
                    editor.replace(spelling, "zeroinitializer");
                }
            }
        }
        let text = editor.finish();
        Ok(without_unused_entities(&text, &text))
    }
}

/// `text` without the globals, declarations, attribute groups and metadata to which nothing else in it leads. `ir` is
/// the slice of it that holds the module.
pub fn without_unused_entities(text: &str, ir: &str) -> String {
    let module = IrModule::parse(ir);
    let mut unused = FxHashMap::<(u8, &str), &Entity>::default();
    // All that lies between those entities is used: definitions, named metadata, and the machine code of MIR.
    let mut used = Vec::new();
    let mut start = 0;
    for entity in &module.entities {
        let sigil = match entity.kind {
            EntityKind::Declaration | EntityKind::Global => b'@',
            EntityKind::AttributeGroup => b'#',
            EntityKind::Node => b'!',
            _ => continue,
        };
        unused.insert((sigil, entity.name), entity);
        let range = span(text, entity.text);
        used.push(&text[start..range.start]);
        start = range.end;
    }
    used.push(&text[start..]);
    while let Some(user) = used.pop() {
        for (sigil, name, _) in references(user) {
            used.extend(unused.remove(&(sigil, name)).map(|entity| entity.text));
        }
    }
    let mut editor = IrEditor::new(text);
    unused.values().for_each(|entity| editor.remove(entity.text));
    without_stale_lines(&editor.finish())
}
