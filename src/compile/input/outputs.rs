//! What the user's compiler makes of one module of IR, at each stop. No stop is compiled twice.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::compiler::{Compiler, CompilerOutput, Ir, Scheduler, Stop};
use crate::correspondence::restore_registers;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::ir::{IrModule, file_path};
use crate::mir;
use crate::program::Program;
use crate::target::Target;

/// The stops behind the first, which opening the input has compiled.
pub const LATER_STOPS: [Stop; 4] =
    [Stop::After(Scheduler::PreRa), Stop::Before(Scheduler::PostRa), Stop::After(Scheduler::PostRa), Stop::Assembly];

/// LLVM IR, with its compiler.
pub struct CompiledIr {
    pub compiler: Compiler,
    /// Absent for bitcode.
    pub text: Option<Source>,
    pub(super) path: PathBuf,
    /// As it reaches the pre-RA scheduler.
    pub module: mir::MirModule,
    /// Shared among the inputs that differ only in what the compiler never sees.
    pub(super) later: Arc<[OnceLock<Result<CompilerOutput>>; LATER_STOPS.len()]>,
}

impl CompiledIr {
    pub fn compile(&self, target: &Target, stop: Stop) -> Result<Source> {
        if stop == Stop::Before(Scheduler::PreRa) {
            return Ok(self.module.source().clone());
        }
        Ok(self.output(target, stop)?.source.clone())
    }

    /// The files that its line tables name.
    pub fn source_files(&self) -> Vec<PathBuf> {
        let Some(source) = &self.text else { return Vec::new() };
        IrModule::parse(&source.text).numbered_nodes().filter_map(|(_, node)| file_path(node)).collect()
    }

    /// The functions at a stop that gives MIR.
    pub fn program_at(&self, target: &Target, stop: Stop) -> Result<Program> {
        let mut program = mir::parse(&self.compile(target, stop)?, target)?.program;
        if stop == Stop::After(Scheduler::PreRa) {
            for (given, later) in self.module.program.functions.iter().zip(&mut program.functions) {
                restore_registers(given, later);
            }
        }
        Ok(program)
    }

    /// Its text or, for bitcode, the text that the compiler prints of it.
    pub fn text_or_printed(&self, target: &Target) -> Result<Source> {
        match &self.text {
            Some(text) => Ok(text.clone()),
            None => Ok(Source::new(self.ir().name(), mir::embedded_ir(&self.compiler.print_ir(self.ir(), target)?))),
        }
    }

    pub(super) fn output(&self, target: &Target, stop: Stop) -> Result<&CompilerOutput> {
        let position =
            LATER_STOPS.iter().position(|&later| later == stop).expect("the first stop is compiled on opening");
        let output =
            self.later[position].get_or_init(|| self.compiler.compile_with_warning(self.ir(), Some(target), stop));
        output.as_ref().map_err(Clone::clone)
    }

    /// Why the compiler has failed on the way to assembly, if it has been run that far.
    pub fn failure(&self) -> Option<Diagnostic> {
        self.later.last()?.get()?.as_ref().err().cloned()
    }

    pub(super) fn ir(&self) -> Ir<'_> {
        self.text.as_ref().map_or(Ir::Bitcode(&self.path), Ir::Text)
    }
}
