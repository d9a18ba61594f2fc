//! IR and source: finding a compiler that reads them, and keeping what it makes.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::flags::{self, MatchedTarget};
use super::{Content, Input, Opening};
use crate::compiler::search::{self, SearchPath};
use crate::compiler::{
    Compiler, CompilerKind, CompilerOutput, Ir, Language, Producer, Scheduler, Stop, stated_processor,
};
use crate::diagnostic::{Diagnostic, ErrorKind, Result, Source};
use crate::mir;
use crate::target::Target;

/// LLVM IR, and what the user's compiler makes of it.
pub struct CompiledIr {
    pub llc: Compiler,
    /// Absent for bitcode.
    pub text: Option<Source>,
    path: PathBuf,
    /// As it reaches the pre-RA scheduler.
    pub module: mir::Module,
    allocated: OnceLock<Result<mir::Module>>,
}

impl CompiledIr {
    pub fn compile(&self, target: &Target, stop: Stop) -> Result<Source> {
        self.llc.compile(self.ir(), Some(target), stop)
    }

    /// As it reaches the post-RA scheduler.
    pub fn allocated(&self, target: &Target) -> &Result<mir::Module> {
        self.allocated.get_or_init(|| mir::parse(&self.compile(target, Stop::Before(Scheduler::PostRa))?, target))
    }

    fn ir(&self) -> Ir<'_> {
        self.text.as_ref().map_or(Ir::Bitcode(&self.path), Ir::Text)
    }
}

impl Input {
    /// Without a text, `name` is a file of bitcode.
    pub(crate) fn of_ir(name: &str, text: Option<Source>, opening: &Opening) -> Result<Self> {
        let ir = text.as_ref().map_or(Ir::Bitcode(Path::new(name)), Ir::Text);
        let producer = Producer::of(&ir.bytes()?);
        let mut input =
            Self::by_first_reader(name, ir, opening.compilers(|search| search.back_ends(producer)), opening)
                .map_err(|error| advise_compiler(error, producer))?;
        let compiler = input.compiler().expect("IR has a compiler");
        if let Some(producer) = producer.filter(|&producer| opening.llc.is_none() && !compiler.matches(producer)) {
            let message = format!("`{name}` was made by {producer}, but is compiled here by {}", compiler.name());
            input.warnings.push(Diagnostic::new(message).help(advice_for(Some(producer))).warning());
        }
        Ok(input)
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

        let back_end = opening.compilers(SearchPath::front_ends).next();
        let mut back_end = back_end.ok_or_else(|| search::none_found("clang"))??;
        if let Some(level) = clang_flags.iter().rfind(|flag| matches!(flag.as_str(), "-O0" | "-O1" | "-O2" | "-O3")) {
            back_end.optimisation.clone_from(level);
        }
        let front_end = Compiler { flags: matched.llvm_flags.clone(), ..clang_of(&back_end)? };
        let path = Path::new(&source.name);
        let emitted = front_end.emit_ir(path, language, (&matched.target, processor), &clang_flags)?;

        let opening = Opening { target: Some(target_name.clone()), ..opening.clone() };
        let compilers = std::iter::once(Ok(back_end));
        let mut input = Self::by_first_reader(&source.name, Ir::Text(&emitted.source), compilers, &opening)?;
        input.warnings.splice(0..0, emitted.warning);
        Ok(input)
    }

    /// Other IR, by the same compiler and with the same choices. `llvm_flags` are added to the input's own.
    pub(crate) fn recompile(&self, text: &Source, llvm_flags: &[String]) -> Result<Self> {
        let compiler = self.compiler().expect("only IR is compiled again").clone();
        let mut opening = self.opening.clone();
        opening.llvm_flags.extend_from_slice(llvm_flags);
        Self::by_first_reader(&self.name, Ir::Text(text), std::iter::once(Ok(compiler)), &opening)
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
        let module = mir::parse(&output.source, &matched.target)?;
        let mut warnings = Vec::from_iter(compiler.version_warning());
        warnings.extend(output.warning);
        warnings.extend(super::admit(&module, &matched.target, opening)?);
        let compiled = CompiledIr { llc: compiler, text, path: name.into(), module, allocated: OnceLock::new() };
        Ok(Self::new(name, matched, Content::Ir(compiled.into()), warnings, opening))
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
        match compiler.compile_with_warning(ir, target, Stop::Before(Scheduler::PreRa)) {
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
    let stated = stated_processor(module.text.as_bytes());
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
    if error.kind() == ErrorKind::Unreadable { error.help(advice_for(producer)) } else { error }
}

fn advice_for(producer: Option<Producer>) -> String {
    match producer {
        Some(Producer::Triton) => "name the Python that has your Triton with --compiler".to_owned(),
        Some(clang) => format!("name {clang}, or its llc, with --compiler"),
        None => "if the IR is from another release of LLVM, name its llc or clang with --compiler".to_owned(),
    }
}
