//! An input on another target, or under another release, than it was opened for.

use super::ir_edits::WhatIfEditor;
use crate::compile::{Input, Opening};
use crate::compiler::{Compiler, Language};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::ir::IrModule;
use crate::ir::stated_processor;
use crate::profile::Profile;
use crate::target::Target;

/// `name` is a built-in target or a target file. IR and source are compiled anew, by the same compiler.
pub fn on_target(input: &Input, name: &str) -> Result<Input> {
    let opening = Opening { target: Some(name.to_owned()), ..input.opening.clone() };
    let Some(ir) = input.ir() else { return input.retargeted(&opening) };
    let target = Target::load(name, &[])?;
    if target.family != input.target.family {
        return Err(Diagnostic::new(format!("IR for {} cannot be compiled for {name}", input.target.name)));
    }
    // Source may test the processor's macros, so its IR will not do.
    if Language::of(&Source::new(input.name.clone(), ""), &opening.clang_flags).is_some() {
        return Input::open(&input.name, &opening);
    }
    let text = ir.text_or_printed(&input.target)?;
    let processors = Target::processors(name)?;
    let is_stated = |processor: &String| stated_processor(&text.text).is_none_or(|it| it == *processor);
    if processors.iter().any(is_stated) {
        return input.recompile(&text, &opening);
    }
    // LLVM takes the processor from the IR, whatever it is told.
    let module = IrModule::parse(&text.text);
    let mut editor = WhatIfEditor::new(&module);
    let is_built_in = |processor: &&String| Target::built_in_names().any(|known| known == processor.as_str());
    editor.set_processor(processors.iter().find(is_built_in).unwrap_or(&target.name));
    input.recompile(&Source::new(text.name.clone(), &editor.finish()), &opening)
}

/// The same under another profile. IR goes to that release's compiler, if the user named none and it is installed.
pub fn under_release(input: &Input, llvm: &str) -> Result<Input> {
    let opening = Opening { llvm: Some(llvm.to_owned()), ..input.opening.clone() };
    let Some(ir) = input.ir() else { return input.reopened(&opening) };
    let text = ir.text_or_printed(&input.target)?;
    let is_its_own = |compiler: &Compiler| compiler.release() == Profile::release_in(llvm);
    match opening.installed_release().filter(|_| !is_its_own(&ir.compiler)) {
        Some(compiler) => Input::of_ir_by(&compiler?, &text, &opening),
        None => input.reopened(&opening),
    }
}
