//! Makes a change in the text of one function's IR.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::change::Edit;
use crate::ir::cursor::Cursor;
use crate::ir::{IrBody, IrEditor, IrFunction, IrInstruction, IrModule};
use crate::lab::ir_map::IrMap;
use crate::program::{Directive, InstId};

const TRANSFER_SCOPE: &str = r#"!{!{!"transfer", !{!"buffers"}}}"#;
const ACCESS_SCOPE: &str = r#"!{!{!"access", !{!"buffers"}}}"#;
const OTHER_SCOPE: &str = r#"!{!{!"other", !{!"buffers"}}}"#;

impl Edit {
    /// Whether it names machine instructions, which must be traced to the IR.
    pub fn needs_map(&self) -> bool {
        matches!(self, Self::SeparateTransfers { .. } | Self::UseAfter(_) | Self::BarrierAfter(_) | Self::LoadsFirst(_))
    }
}

/// The edited module. Absent if the IR has no place for the edit, or the edit is a flag.
pub fn apply(module: &IrModule<'_>, name: &str, edit: &Edit, map: Option<&IrMap>) -> Option<String> {
    let function = module.function(name)?;
    let mut editor = FunctionEditor { module, function, body: function.body(), editor: IrEditor::new(module.text) };
    let origins = |ids: &[InstId]| ids.iter().map(|&id| map?.origin(id)).collect::<Option<Vec<usize>>>();
    match edit {
        Edit::Attributes(all) => {
            all.iter().for_each(|(key, value)| editor.editor.set_string_attribute(module, function, key, value))
        }
        Edit::Flag(_) | Edit::SchedulerOff(_) => return None,
        Edit::FenceWaits => editor.fence_waits(),
        Edit::PadInlineAssembly { nops, at_end, at_start } => editor.pad(nops, at_end, at_start),
        Edit::SeparateTransfers { transfers, accesses } => editor.separate(&origins(transfers)?, &origins(accesses)?),
        Edit::UseAfter(load) => editor.use_after(map?.origin(*load)?)?,
        Edit::BarrierAfter(loads) => editor.barrier_after(origins(loads)?.into_iter().max()?)?,
        Edit::LoadsFirst(loads) => editor.loads_first(origins(loads)?.into_iter().collect())?,
        Edit::RestrictParameters => editor.restrict_parameters(),
    }
    Some(editor.editor.finish()).filter(|edited| edited != module.text)
}

/// An instruction is known by its index in the body.
struct FunctionEditor<'a> {
    module: &'a IrModule<'a>,
    function: &'a IrFunction<'a>,
    body: IrBody<'a>,
    editor: IrEditor<'a>,
}

impl FunctionEditor<'_> {
    fn barrier_after(&mut self, index: usize) -> Option<()> {
        let (name, arguments) = Directive::Barrier { mask: 0 }.intrinsic();
        self.editor.insert_call_in_line(self.module, self.body.instructions.get(index + 1)?.text, name, &arguments);
        Some(())
    }

    /// The loads take with them what computes their addresses.
    fn loads_first(&mut self, mut moved: BTreeSet<usize>) -> Option<()> {
        let instructions = &self.body.instructions;
        let (first, last) = (moved.pop_first()?, *moved.last()?);
        let mut needed: FxHashSet<&str> = FxHashSet::default();
        for index in (first + 1..=last).rev() {
            let instruction = &instructions[index];
            let is_needed = instruction.result.is_some_and(|name| needed.contains(name));
            if instruction.is_terminator() || instruction.opcode == "fence" || is_needed && !is_pure(instruction) {
                return None;
            }
            if is_needed || moved.contains(&index) {
                moved.insert(index);
                needed.extend(local_names(instruction.after_opcode()));
            }
        }
        // Numbered values must stand in the order of their numbers, so those that move get names.
        let names: FxHashSet<&str> = moved.iter().filter_map(|&index| instructions[index].result).collect();
        let next = instructions[first + 1].text;
        for &index in &moved {
            self.editor.insert_after(&next[..0], renamed(instructions[index].text, &names) + " ");
        }
        self.barrier_after(first)?;
        for (index, instruction) in self.body.instructions.iter().enumerate() {
            if moved.contains(&index) {
                self.editor.blank(instruction.text);
            } else if local_names(instruction.text).any(|name| names.contains(name)) {
                self.editor.replace(instruction.text, renamed(instruction.text, &names));
            }
        }
        Some(())
    }

    fn fence_waits(&mut self) {
        for index in 0..self.body.instructions.len() {
            let instruction = &self.body.instructions[index];
            let is_builtin = instruction.callee().is_some_and(|callee| callee.starts_with("llvm.amdgcn.s.wait"));
            if is_builtin || template(instruction).is_some_and(is_wait_template) {
                self.barrier_after(index);
            }
        }
    }

    fn pad(&mut self, nops: &str, at_end: &[String], at_start: &[String]) {
        let nops = nops.replace('\n', "\\0A");
        for template in self.body.instructions.iter().filter_map(template) {
            let has_any = |mnemonics: &[String]| mnemonics.iter().any(|mnemonic| template.contains(mnemonic));
            if has_any(at_start) {
                self.editor.insert_after(&template[..0], format!("{nops}\\0A"));
            }
            if has_any(at_end) {
                self.editor.insert_after(template, format!("\\0A{nops}"));
            }
        }
    }

    fn separate(&mut self, transfers: &[usize], accesses: &[usize]) {
        for (index, instruction) in self.body.instructions.iter().enumerate() {
            let attachments = if transfers.contains(&index) {
                format!(", !alias.scope {TRANSFER_SCOPE}, !noalias {ACCESS_SCOPE}")
            } else if accesses.contains(&index) {
                format!(", !alias.scope {ACCESS_SCOPE}, !noalias {TRANSFER_SCOPE}")
            } else if is_transfer(instruction) && instruction.attachment("alias.scope").is_none() {
                // An access with scopes would not wait for a transfer that has none.
                format!(", !alias.scope {OTHER_SCOPE}")
            } else {
                continue;
            };
            self.editor.insert_after(instruction.text, attachments);
        }
    }

    fn use_after(&mut self, index: usize) -> Option<()> {
        let load = &self.body.instructions[index];
        let call = format!("call void asm sideeffect \"\", \"v\"({} %{}) ", load.first_type(), load.result?);
        self.editor.insert_after(&self.body.instructions.get(index + 1)?.text[..0], call);
        Some(())
    }

    fn restrict_parameters(&mut self) {
        for parameter in self.function.parameters() {
            if parameter.ty.starts_with("ptr") && !parameter.attributes.contains("noalias") {
                self.editor.insert_after(parameter.ty, " noalias");
            }
        }
    }
}

/// Whether it only computes, so that it may run earlier.
fn is_pure(instruction: &IrInstruction<'_>) -> bool {
    const PURE: &str = "getelementptr add sub mul shl lshr ashr and or xor icmp select sext zext trunc \
                        bitcast addrspacecast inttoptr ptrtoint extractelement insertelement";
    PURE.split(' ').any(|opcode| opcode == instruction.opcode)
        || instruction.callee().is_some_and(|callee| callee.starts_with("llvm.amdgcn.make.buffer.rsrc"))
}

/// Each without its `%`.
fn local_names(text: &str) -> impl Iterator<Item = &str> {
    text.split('%').skip(1).map(|rest| Cursor::new(rest).name())
}

fn renamed(text: &str, names: &FxHashSet<&str>) -> String {
    let mut editor = IrEditor::new(text);
    for name in local_names(text).filter(|name| names.contains(name)) {
        editor.insert_after(&name[..0], "early.");
    }
    editor.finish()
}

/// The text between the quotes of a call of inline assembly.
fn template<'a>(instruction: &IrInstruction<'a>) -> Option<&'a str> {
    let (head, rest) = instruction.text.split_once('"')?;
    let is_assembly = instruction.is_call() && head.split_whitespace().any(|word| word == "asm");
    // IR writes a quote within a string as `\22`.
    Some(rest.split_once('"')?.0).filter(|_| is_assembly)
}

pub fn is_wait_template(template: &str) -> bool {
    template.contains("s_wait")
}

fn is_transfer(instruction: &IrInstruction<'_>) -> bool {
    let is_named =
        |callee: &str| callee.starts_with("llvm.amdgcn.") && callee.contains(".load.") && callee.contains(".lds");
    instruction.callee().is_some_and(|callee| is_named(&callee))
}
