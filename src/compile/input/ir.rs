//! IR and source: finding a compiler that reads them.

use std::path::Path;
use std::sync::Arc;

use super::flags::{self, MatchedTarget};
use super::{CompiledIr, Content, Input, Opening, ir_warnings};
use crate::compiler::search::{self, SearchPath};
use crate::compiler::{Compiler, CompilerKind, CompilerOutput, Ir, Language, Producer};
use crate::diagnostic::{Diagnostic, ErrorKind, Result, Source};
use crate::ir::{IrModule, stated_processor};
use crate::mir;
use crate::profile::Profile;
use crate::target::{Family, Target};

impl Input {
    /// Without a text, `name` is a file of bitcode.
    pub(crate) fn of_ir(name: &str, text: Option<Source>, opening: &Opening) -> Result<Self> {
        let ir = text.as_ref().map_or(Ir::Bitcode(Path::new(name)), Ir::Text);
        let producer = Producer::of(&ir.bytes()?);
        let compilers = opening.compilers(|search| search.back_ends(producer, opening.named_release()));
        let mut input =
            Self::by_first_reader(name, ir, compilers, opening).map_err(|error| advise_compiler(error, producer))?;
        let compiler = input.compiler().expect("IR has a compiler");
        // Only the back end of AMD's GPUs is run through Triton, and PTX is the model's in any case.
        let is_chosen_for_user = opening.compiler.is_none() && input.target.family != Family::Nvptx;
        if let Some(producer) = producer.filter(|&producer| is_chosen_for_user && !compiler.matches(producer)) {
            let message = format!("`{name}` was made by {producer}, but is compiled here by {}", compiler.name());
            input.warnings.push(Diagnostic::new(message).help(advice_for(Some(producer))).warning());
        }
        input.warn_of_ir()?;
        Ok(input)
    }

    fn warn_of_ir(&mut self) -> Result<()> {
        let compiled = self.ir().expect("only IR has these warnings");
        let text = match &compiled.text {
            Some(text) => text.clone(),
            None => compiled.compiler.print_ir(compiled.ir(), &self.target)?,
        };
        let mut code = compiled.module.program.functions.iter().flat_map(|function| function.instructions.values());
        let has_assembly = code.any(|found| found.assembly.as_ref().is_some_and(|template| !template.text.is_empty()));
        if has_assembly && self.target.family != Family::Nvptx {
            // Any other failure is met again, and reported, on the way to assembly.
            let rejection = compiled.compiler.assemble(compiled.ir(), &self.target).err();
            self.warnings
                .extend(rejection.filter(|error| error.to_string().contains("<inline asm>")).map(Diagnostic::warning));
        }
        let module = IrModule::parse(&text.text);
        self.warnings.extend(ir_warnings::unoptimised(&self.name, &module));
        self.warnings.extend(ir_warnings::dynamic_lds(&self.name, &module, &self.opening));
        Ok(())
    }

    /// Compiles source to IR, which then goes on as any IR does.
    pub(super) fn of_program_source(source: &Source, language: Language, opening: &Opening) -> Result<Self> {
        let clang_flags = flags::split_clang_flags(&opening.clang_flags).own;
        let in_flags = clang_flags.iter().rev().find_map(|flag| {
            ["--offload-arch=", "-mcpu=", "-march="].iter().find_map(|prefix| flag.strip_prefix(prefix))
        });
        let target_name = opening.target_name(source, in_flags.map(str::to_owned))?;
        let matched = MatchedTarget::load(&target_name, opening)?;
        // `gfx942:xnack-` keeps its features.
        let has_features = target_name.starts_with(&format!("{}:", matched.target.name));
        let processor = if has_features { &target_name } else { &matched.target.name };

        let back_end = opening.compilers(|search| search.front_ends(opening.named_release())).next();
        let mut back_end = back_end.ok_or_else(|| search::none_found("clang"))??;
        let levels = ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"];
        if let Some(level) = clang_flags.iter().map(String::as_str).rfind(|flag| levels.contains(flag)) {
            // llc has no level for size. clang gives its back end `-O2` for those, and attributes say the rest.
            back_end.optimisation = if matches!(level, "-Os" | "-Oz") { "-O2" } else { level }.to_owned();
        }
        let front_end = Compiler { flags: matched.llvm_flags.clone(), ..clang_of(&back_end)? };
        let path = Path::new(&source.name);
        let emitted = front_end.emit_ir(path, language, (&matched.target, processor), &clang_flags)?;

        let opening = Opening { target: Some(target_name.clone()), ..opening.clone() };
        let compilers = std::iter::once(Ok(back_end));
        let mut input = Self::by_first_reader(&source.name, Ir::Text(&emitted.source), compilers, &opening)?;
        input.warnings.splice(0..0, emitted.warning);
        input.warn_of_ir()?;
        Ok(input)
    }

    /// IR for a compiler that has been found already.
    pub(crate) fn of_ir_by(compiler: &Compiler, text: &Source, opening: &Opening) -> Result<Self> {
        Self::by_first_reader(&text.name, Ir::Text(text), std::iter::once(Ok(compiler.clone())), opening)
    }

    /// Other IR, by the same compiler. `opening` is this input's own, or a changed copy.
    pub(crate) fn recompile(&self, text: &Source, opening: &Opening) -> Result<Self> {
        let compiler = self.compiler().expect("only IR is compiled again").clone();
        Self::by_first_reader(&self.name, Ir::Text(text), std::iter::once(Ok(compiler)), opening)
    }

    pub(super) fn reopened_ir(&self, compiled: &CompiledIr, opening: &Opening) -> Result<Self> {
        let target_name = opening.target_name(self.source(), Some(self.target.name.clone()))?;
        let opening = &opening.for_compiler(&compiled.compiler);
        let matched = MatchedTarget::load_for_compiler(&target_name, opening, &compiled.compiler)?;
        if opening.target != self.opening.target || matched.llvm_flags != compiled.compiler.flags {
            let compilers = std::iter::once(Ok(compiled.compiler.clone()));
            return Self::by_first_reader(&self.name, compiled.ir(), compilers, opening);
        }
        // Opcodes carry their target's timings, so the MIR is read again.
        let mut module = mir::parse(self.source(), &matched.target)?;
        for (function, known) in module.program.functions.iter_mut().zip(&compiled.module.program.functions) {
            function.slot_gaps.clone_from(&known.slot_gaps);
        }
        let compiled = CompiledIr {
            compiler: compiled.compiler.clone(),
            text: compiled.text.clone(),
            path: compiled.path.clone(),
            module,
            later: Arc::clone(&compiled.later),
        };
        let input = Self::new(&self.name, matched, Content::Ir(compiled.into()), Vec::new(), opening);
        Ok(Self { warnings: self.warnings.clone(), ..input })
    }

    /// Compiles IR as far as the pre-RA scheduler, with the first of `compilers` that does not refuse it.
    pub(super) fn by_first_reader(
        name: &str,
        ir: Ir,
        compilers: impl Iterator<Item = Result<Compiler>>,
        opening: &Opening,
    ) -> Result<Self> {
        let text = match ir {
            Ir::Text(source) => Some(source.clone()),
            Ir::Bitcode(_) => None,
        };
        if let Some(text) = &text {
            refuse_contradiction(name, text, opening)?;
        }
        let target_name = opening.target.clone().or_else(|| mir::target_name(text.as_ref()?));
        let fp_fusion = opening.fp_fusion.unwrap_or(true);
        let compilers = compilers.map(|found| found.map(|compiler| Compiler { fp_fusion, ..compiler }));
        let Some(target_name) = target_name else {
            // Bitcode shows its processor only once a compiler has printed it.
            let (compiler, output) = first_reader(ir, compilers, None, &flags::of(opening))?;
            let target = Some(opening.target_name(&output.source, mir::target_name(&output.source))?);
            let opening = Opening { target, ..opening.clone() };
            return Self::by_first_reader(name, ir, std::iter::once(Ok(compiler)), &opening);
        };
        let matched = MatchedTarget::load(&target_name, opening)?;
        let (compiler, output) = first_reader(ir, compilers, Some(&matched.target), &matched.llvm_flags)?;
        if text.is_none() {
            refuse_contradiction(name, &output.source, opening)?;
        }
        // Only now is it known which compiler reads the IR, and so which profile applies.
        let opening = &opening.for_compiler(&compiler);
        let matched = MatchedTarget::load_for_compiler(&target_name, opening, &compiler)?;
        let mut module = mir::parse(&output.source, &matched.target)?;
        for (function, dump) in module.program.functions.iter_mut().zip(&output.slot_numbers) {
            if dump.function == function.name {
                function.add_slot_gaps(&dump.numbers);
            }
        }
        let mut warnings = Vec::from_iter(output.warning);
        warnings.extend(super::admit(&module, &matched.target, opening)?);
        let compiled = CompiledIr { compiler, text, path: name.into(), module, later: Arc::default() };
        Ok(Self::new(name, matched, Content::Ir(compiled.into()), warnings, opening))
    }
}

impl Opening {
    /// The release whose compiler is looked for first.
    fn named_release(&self) -> Option<u32> {
        self.llvm.as_deref().and_then(Profile::release_in)
    }

    /// The llc or clang of the release that `llvm` names, if no compiler is named and that one is installed.
    pub(crate) fn installed_release(&self) -> Option<Result<Compiler>> {
        self.compiler.is_none().then(|| self.compilers(|search| search.back_ends_of(self.named_release())).next())?
    }

    /// For an input that has no compiler of its own: the named one, else the usual llc.
    pub(crate) fn find_compiler(&self) -> Result<Compiler> {
        let found = self.compilers(|search| search.tools_from(self.named_release(), "llc")).next();
        let compiler = found.ok_or_else(|| search::none_found("llc"))??;
        Ok(Compiler { flags: flags::of(self), ..compiler })
    }
}

/// If all refuse the IR, the error is that of the first.
fn first_reader(
    ir: Ir,
    compilers: impl Iterator<Item = Result<Compiler>>,
    target: Option<&Target>,
    llvm_flags: &[String],
) -> Result<(Compiler, CompilerOutput)> {
    let mut first_refusal = None;
    for compiler in compilers {
        let compiler = Compiler { flags: llvm_flags.to_vec(), ..compiler? };
        match compiler.compile_for_model(ir, target) {
            Ok(output) => return Ok((compiler, output)),
            Err(error) if error.kind() == ErrorKind::Unreadable => first_refusal = first_refusal.or(Some(error)),
            // A compiler that has read the IR has the last word on it.
            Err(error) if first_refusal.is_none() || error.kind() != ErrorKind::Input => return Err(error),
            Err(_) => {}
        }
    }
    Err(first_refusal.unwrap_or_else(|| search::none_found("llc, clang or Triton")))
}

/// LLVM takes the processor from the IR whatever it is told, so the model would be of another machine than the code.
fn refuse_contradiction(name: &str, module: &Source, opening: &Opening) -> Result<()> {
    let stated = stated_processor(&module.text);
    opening.contradiction(name, stated.as_deref())?.map_or(Ok(()), Err)
}

/// The clang that goes with a compiler.
fn clang_of(compiler: &Compiler) -> Result<Compiler> {
    if compiler.kind == CompilerKind::Clang {
        return Ok(compiler.clone());
    }
    let Some(clang) = SearchPath::from_environment().beside(&compiler.program, "clang") else {
        let message = format!("source needs clang, and there is none beside `{}`", compiler.program.display());
        return Err(Diagnostic::new(message).of_kind(ErrorKind::NoCompiler).help("name a clang with --compiler"));
    };
    Compiler::identify(&clang, &compiler.limits)
}

fn advise_compiler(error: Diagnostic, producer: Option<Producer>) -> Diagnostic {
    if error.kind() == ErrorKind::Unreadable { error.or_help(advice_for(producer)) } else { error }
}

fn advice_for(producer: Option<Producer>) -> String {
    match producer {
        Some(Producer::Triton) => "name the Python that has your Triton with --compiler".to_owned(),
        Some(clang) => format!("name {clang}, or its llc, with --compiler"),
        None => "if the IR is from another release of LLVM, name its llc or clang with --compiler".to_owned(),
    }
}
