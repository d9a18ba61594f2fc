//! Final code that is read and not predicted: a file of assembly, a code object, or the compiler's output.

use std::path::Path;

use super::flags::MatchedTarget;
use super::{CompiledIr, Content, Input, Opening};
use crate::asm::{self, AssemblyModule};
use crate::compile::{Compiled, FinalCode};
use crate::compiler::{self, Ir, Stop};
use crate::correspondence::carry_hot_loop;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::program::{Function, Instruction, short_name};
use crate::reuse::Phase;
use crate::safety;
use crate::target::{Family, Target, Traits};

impl Input {
    pub(super) fn of_assembly(source: &Source, opening: &Opening) -> Result<Self> {
        Self::of_assembly_for(source, asm::target_name(&source.text), opening)
    }

    /// `stated` is the processor that the code is known to be for.
    pub(super) fn of_assembly_for(source: &Source, stated: Option<String>, opening: &Opening) -> Result<Self> {
        let matched = MatchedTarget::load(&opening.target_name(source, stated.clone())?, opening)?;
        let module = asm::parse(source, &matched.target)?;
        // No compiler overrules the user here: the same code on another processor is a fair question.
        let contradiction = opening.contradiction(&source.name, stated.as_deref())?;
        let mut warnings = Vec::from_iter(contradiction.map(Diagnostic::warning));
        warnings.extend(module.warnings.iter().cloned());
        warnings.extend(opening.admit_unknown(&module.unknown_opcodes)?);
        warnings.extend(unknown_lds_warning(&module, opening));
        Ok(Self::new(&source.name, matched, Content::Assembly(module.into()), warnings, opening))
    }

    pub(super) fn of_code_object(path: &Path, opening: &Opening) -> Result<Self> {
        let processors = opening.target.as_deref().map(Target::processors).transpose()?.unwrap_or_default();
        let source = compiler::disassemble(path, &processors, opening.compiler.as_deref(), &opening.limits())?;
        Ok(Self { name: path.display().to_string(), ..Self::of_assembly(&source, opening)? })
    }

    /// Whether the safety check can read all that will run of a function: the code is not the model's in place of a
    /// compiler's, and has no hand-written instruction that is unknown.
    pub(crate) fn is_checked(&self, compiled: &Compiled) -> bool {
        let code = compiled.after(Phase::Waits);
        let is_unknown = |found: &Instruction| !found.opcode.known && (self.is_assembly() || found.is_inline_asm());
        let is_real = compiled.is_by_compiler || self.ir().is_none() || self.target.family == Family::Nvptx;
        is_real && !safety::has_unread_assembly(&self.target, code) && !code.instructions.values().any(is_unknown)
    }

    /// What the input's compiler makes of the input's own IR.
    pub(super) fn own_assembly(&self, compiled: &CompiledIr) -> Result<AssemblyModule> {
        asm::parse(&compiled.compile(&self.target, Stop::Assembly)?, &self.target)
    }

    /// What the input's compiler makes of an edited copy of its IR, in one compile with further flags for LLVM.
    ///
    /// Each function gets the hot loop of its namesake among `originals`, since assembly has no trip counts.
    pub(crate) fn final_codes_with(
        &self,
        text: &Source,
        flags: &[String],
        originals: &[&Function],
    ) -> Result<Vec<FinalCode>> {
        let mut compiler = self.compiler().expect("only IR is compiled again").clone();
        compiler.flags.extend_from_slice(flags);
        self.final_codes_in(&compiler.compile(Ir::Text(text), Some(&self.target), Stop::Assembly)?, originals)
    }

    /// The same, from assembly that the compiler has made already.
    pub(crate) fn final_codes_in(&self, assembly: &Source, originals: &[&Function]) -> Result<Vec<FinalCode>> {
        let mut codes = final_codes(&asm::parse(assembly, &self.target)?);
        for code in &mut codes {
            if let Some(original) = originals.iter().find(|original| original.name == code.function.name) {
                carry_hot_loop(original, &mut code.function);
                code.function.attributes.conditions = original.attributes.conditions;
            }
        }
        Ok(codes)
    }
}

/// Dynamic LDS leaves no trace in code, and a bare disassembly has lost the static size too.
fn unknown_lds_warning(module: &AssemblyModule, opening: &Opening) -> Option<Diagnostic> {
    let functions = &module.program.functions;
    let has_kernel = functions.iter().any(|function| function.attributes.is_kernel);
    let uses_lds =
        |instruction: &Instruction| instruction.is(Traits::DS) && instruction.is(Traits::LOAD | Traits::STORE);
    let function = functions.iter().find(|function| {
        let is_launched = function.attributes.is_kernel || !has_kernel;
        is_launched && function.attributes.lds_bytes == 0 && function.instructions.values().any(uses_lds)
    })?;
    let message =
        format!("`{}` uses LDS and states no size, so its occupancy may be lower", short_name(&function.name));
    opening.lds_bytes.is_none().then(|| Diagnostic::new(message).help("give that size with --lds-bytes").warning())
}

pub fn final_codes(module: &AssemblyModule) -> Vec<FinalCode> {
    let functions = module.program.functions.iter().zip(&module.resources);
    let code = |(function, resources): (&Function, &asm::Resources)| FinalCode {
        function: function.clone(),
        usage: resources.usage,
        spills: resources.spills,
        occupancy: resources.occupancy,
    };
    functions.map(code).collect()
}
