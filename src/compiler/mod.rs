//! The user's compiler: an llc, a clang or a Python that has Triton, behind one interface.

mod front_end;
mod identify;
mod module;
mod object;
mod process;
mod process_group;
mod replay;
mod run_line;
pub mod search;
mod slot_numbers;
mod stop;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
#[cfg_attr(not(unix), path = "triton_without_fork.rs")]
mod triton_server;

use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

pub use self::front_end::Language;
pub use self::module::{Ir, Producer, is_bitcode};
pub use self::object::{disassemble, is_code_object};
pub use self::process::{RunLimits, TIME_LIMIT, temporary_file_error};
pub use self::replay::readable;
pub use self::run_line::shell_word;
use self::slot_numbers::SlotNumbers;
pub use self::stop::{Scheduler, Stop};
use self::triton_server::TritonServers;
use crate::diagnostic::{Diagnostic, ErrorKind, Result, Source};
use crate::profile::Profile;
use crate::target::Target;

/// llc's flag, for which clang has `-c`.
const TO_OBJECT: &str = "-filetype=obj";
const TRITON_SCRIPT: &str = include_str!("triton.py");

/// The kinds of program that can compile IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CompilerKind {
    Llc,
    Clang,
    Triton,
}

#[derive(Clone, Debug)]
pub struct Compiler {
    pub program: PathBuf,
    pub kind: CompilerKind,
    /// Of its LLVM, such as `22.1.8`.
    pub version: String,
    /// Such as `3.9.0`, where it is Triton.
    pub triton_version: Option<String>,
    /// Whether it is a vendor's own branch of LLVM, such as ROCm's.
    pub is_fork: bool,
    pub limits: RunLimits,
    /// LLVM's flags, added to each command.
    pub flags: Vec<String>,
    /// Such as `-O3`.
    pub optimisation: String,
    /// Triton's `enable_fp_fusion`, which leaves no trace in its IR.
    pub fp_fusion: bool,
    /// Where it is Triton, the processes that wait for its next compile.
    pub servers: Arc<TritonServers>,
}

/// What one run of a compiler gave.
pub struct CompilerOutput {
    pub source: Source,
    /// The compiler's own.
    pub warning: Option<Diagnostic>,
    /// Of each function, where they were asked for.
    pub slot_numbers: Vec<SlotNumbers>,
}

impl Compiler {
    /// Such as `llc 22.1.8` or `Triton 3.9.0 (LLVM 24.0.0git)`.
    pub fn name(&self) -> String {
        match (&self.triton_version, self.kind) {
            (Some(triton), _) => format!("Triton {triton} (LLVM {})", self.version),
            (None, CompilerKind::Clang) => format!("clang {}", self.version),
            (None, _) => format!("llc {}", self.version),
        }
    }

    /// The major version of its LLVM.
    pub fn release(&self) -> Option<u32> {
        self.version.split('.').next()?.parse().ok()
    }

    /// A note if a built-in profile is only near to this compiler. The user's own is taken to be of it.
    pub fn version_warning(&self, profile: &Profile) -> Option<Diagnostic> {
        let is_described = profile.files().next().is_some() || !self.is_fork;
        if self.release() == Some(profile.release) && is_described {
            return None;
        }
        let fork = if self.is_fork { "a fork of " } else { "" };
        let message = format!("the compiler is {fork}{}, and the model is of {}", self.name(), profile.name());
        let help = "figures for the input as written are the compiler's own; reasons and predictions are the model's";
        Some(Diagnostic::new(message).help(help).warning())
    }

    /// Whether it is the program that made a module, or as good as that.
    pub fn matches(&self, producer: Producer) -> bool {
        match producer {
            Producer::Triton => self.kind == CompilerKind::Triton,
            Producer::Clang { release, .. } => self.kind != CompilerKind::Triton && self.release() == Some(release),
        }
    }

    /// MIR or assembly. Without a target, the IR's own triple and attributes decide.
    pub fn compile(&self, ir: Ir, target: Option<&Target>, stop: Stop) -> Result<Source> {
        self.compile_with_warning(ir, target, stop).map(|output| output.source)
    }

    pub fn compile_with_warning(&self, ir: Ir, target: Option<&Target>, stop: Stop) -> Result<CompilerOutput> {
        self.run(&ir.name(), &ir.bytes()?, target, Vec::new(), stop)
    }

    /// MIR from before the pre-RA scheduler, with the slot numbers that the model's allocator needs.
    pub fn compile_for_model(&self, ir: Ir, target: Option<&Target>) -> Result<CompilerOutput> {
        self.run(&ir.name(), &ir.bytes()?, target, vec![slot_numbers::flag()], Stop::Before(Scheduler::PreRa))
    }

    /// The text of a module of bitcode, before any pass has changed it.
    pub fn print_ir(&self, ir: Ir, target: &Target) -> Result<Source> {
        let flags = vec!["-stop-before=pre-isel-intrinsic-lowering".to_owned()];
        Ok(Source::new(ir.name(), &self.invoke(&ir.name(), &ir.bytes()?, Some(target), flags)?.output))
    }

    /// Compiles as far as an object, since only the assembler finds a mistake in inline assembly.
    pub fn assemble(&self, ir: Ir, target: &Target) -> Result<()> {
        if self.kind == CompilerKind::Triton {
            return Ok(());
        }
        self.invoke(&ir.name(), &ir.bytes()?, Some(target), vec![TO_OBJECT.to_owned()]).map(drop)
    }

    fn run(
        &self,
        name: &str,
        module: &[u8],
        target: Option<&Target>,
        mut flags: Vec<String>,
        stop: Stop,
    ) -> Result<CompilerOutput> {
        flags.extend(stop.flag(target));
        let printed = self.invoke(name, module, target, flags)?;
        self.refuse_incomplete(name, &printed.output, stop)?;
        let warning = printed.warning(&self.program, name);
        let source = Source::new(stop.output_name(name), &printed.output);
        Ok(CompilerOutput { source, warning, slot_numbers: printed.slot_numbers })
    }

    /// Output that is cut off, or is something else, must not be taken for a smaller kernel.
    fn refuse_incomplete(&self, name: &str, output: &str, stop: Stop) -> Result<()> {
        let count = |marker: &str| output.matches(marker).count();
        let (form, is_whole) = match stop {
            Stop::Assembly => {
                ("assembly", !output.is_empty() && count("-- Begin function") == count("-- End function"))
            }
            Stop::Before(_) | Stop::After(_) => ("MIR", output.trim_end().ends_with("\n...")),
        };
        if is_whole {
            return Ok(());
        }
        let message = format!("what `{}` printed for `{name}` is not {form}, or is cut off", self.program.display());
        Err(Diagnostic::new(message).of_kind(ErrorKind::Compiler).help("check that program, and the space in TMPDIR"))
    }

    fn invoke(
        &self,
        name: &str,
        module: &[u8],
        target: Option<&Target>,
        mut flags: Vec<String>,
    ) -> Result<process::Printed> {
        flags.extend(self.flags.iter().cloned());
        // The module's own processor and triple win: a target file may have a name that LLVM does not
        // know, and the operating system may differ from the target's usual one.
        let (stated_triple, stated_processor) = module::stated_target(module);
        let processor = stated_processor.or_else(|| target.map(|target| target.name.clone()));
        let triple = stated_triple.or(target.map(|target| target.triple.as_str()));
        let needs_target = || Diagnostic::new(format!("`{name}` does not name its target")).help("give --target");
        let mut arguments = Vec::new();
        match self.kind {
            CompilerKind::Llc => {
                arguments.extend([self.optimisation.clone(), "-o=-".to_owned()]);
                arguments.extend(processor.map(|processor| format!("-mcpu={processor}")));
                arguments.extend(triple.filter(|_| stated_triple.is_none()).map(|triple| format!("-mtriple={triple}")));
                arguments.extend(flags);
            }
            CompilerKind::Clang => {
                arguments.extend(front_end::target_flags(triple.ok_or_else(needs_target)?, processor.as_deref()));
                arguments.push(self.optimisation.clone());
                // The IR is compiled as it stands, as llc would, and not optimised again.
                let as_llc = "-Xclang -disable-llvm-passes -Wno-override-module -fverbose-asm -x ir - -o -";
                arguments.extend(as_llc.split(' ').map(str::to_owned));
                let is_to_object = flags.extract_if(.., |flag| flag == TO_OBJECT).count() > 0;
                arguments.push(if is_to_object { "-c" } else { "-S" }.to_owned());
                arguments.extend(front_end::through_clang(&flags));
            }
            CompilerKind::Triton if is_bitcode(module) => {
                let message = format!("Triton reads no bitcode, such as `{name}`");
                return Err(Diagnostic::new(message).of_kind(ErrorKind::Unreadable).help("pass it through llvm-dis"));
            }
            CompilerKind::Triton => {
                let fusion = if self.fp_fusion { "fusion" } else { "no-fusion" };
                arguments.extend([processor.ok_or_else(needs_target)?, fusion.to_owned()]);
                arguments.extend(flags);
            }
        }
        let printed = match self.kind {
            CompilerKind::Triton => self.servers.run(&self.program, &arguments, module, &self.limits),
            CompilerKind::Llc | CompilerKind::Clang => process::run(&self.program, &arguments, module, &self.limits),
        };
        printed.map_err(|failure| failure.explain(&self.program, name))
    }
}
