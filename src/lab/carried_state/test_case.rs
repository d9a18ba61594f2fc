//! An input as one text, which can be cut down or handed to the compiler.

use super::options::ReproducerFormat;
use super::workload_text::{WorkloadText, join_workloads};
use crate::compile::{Input, Opening};
use crate::compiler::Compiler;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::lab::reduce::{IrText, MirText, Reducible};
use crate::mir::MirDocument;
use crate::workload;

#[derive(Clone, Debug)]
pub struct TestCase {
    pub format: ReproducerFormat,
    pub text: String,
    /// Names the target, which a cut could remove from the text.
    opening: Opening,
    /// Once it is known, so that no cut changes it.
    compiler: Option<Compiler>,
}

impl TestCase {
    /// One module of IR or MIR, or any number of workloads.
    pub fn new(inputs: &[Input]) -> Result<Self> {
        let first = inputs.first().expect("a sequence has an input");
        let workloads: Vec<_> = inputs.iter().filter_map(Input::workload).collect();
        let named = first.opening.target.clone().or_else(|| workloads.first()?.target.clone());
        let target = named.unwrap_or_else(|| first.target.name.clone());
        let (format, text) = match inputs {
            [input] if let Some(compiled) = input.ir() => {
                let bitcode =
                    || Diagnostic::new(format!("`{}` is bitcode", input.name)).help("make it text with `llvm-dis`");
                (ReproducerFormat::Ir, compiled.text.as_ref().ok_or_else(bitcode)?.text.to_string())
            }
            [input] if input.module().is_some_and(|module| MirDocument::split(&module.source().text).is_dump) => {
                let message = format!("`{}` is a dump, which no compiler reads and which cannot be cut", input.name);
                return Err(Diagnostic::new(message).help("give IR, or MIR from `-stop-before=machine-scheduler`"));
            }
            [input] if let Some(module) = input.module() => (ReproducerFormat::Mir, module.source().text.to_string()),
            _ if workloads.len() == inputs.len() => {
                (ReproducerFormat::Workload, join_workloads(&workloads, Some(&target))?)
            }
            _ => {
                let message = "--compiler, --shrink and --reproducer need one module, or else only workloads";
                return Err(Diagnostic::new(message).help("join modules of IR with `llvm-link -S`"));
            }
        };
        let opening = Opening { target: Some(target), ..first.opening.clone() };
        Ok(Self { format, text, opening, compiler: first.compiler().cloned() })
    }

    pub fn of_workload(text: String, opening: &Opening) -> Self {
        Self { format: ReproducerFormat::Workload, text, opening: opening.clone(), compiler: None }
    }

    pub fn with_text(&self, text: String) -> Self {
        Self { format: self.format, text, opening: self.opening.clone(), compiler: self.compiler.clone() }
    }

    pub fn with_compiler(self, compiler: Option<&Compiler>) -> Self {
        Self { compiler: compiler.cloned(), ..self }
    }

    pub fn source(&self) -> Source {
        Source::new(format!("reproducer.{}", self.format.extension()), &self.text)
    }

    pub fn open(&self) -> Result<Input> {
        // A cut may take the function or the loop that the user named.
        let opening = Opening { functions: Vec::new(), hot_loop: None, ..self.opening.clone() };
        match &self.compiler {
            Some(compiler) if self.format == ReproducerFormat::Ir => {
                Input::of_ir_by(compiler, &self.source(), &opening)
            }
            _ => Input::of_source(self.source(), &opening),
        }
    }

    /// Itself, unless it is a workload, which becomes IR.
    pub fn for_compiler(&self) -> Result<Self> {
        if self.format != ReproducerFormat::Workload {
            return Ok(self.clone());
        }
        let text = workload::to_llvm_ir(&workload::parse(&self.source())?.module, &self.open()?.target)?;
        Ok(Self { format: ReproducerFormat::Ir, ..self.with_text(text) })
    }

    pub fn in_format(self, wanted: Option<ReproducerFormat>) -> Result<Self> {
        match (self.format, wanted) {
            (ReproducerFormat::Workload, Some(ReproducerFormat::Ir)) => self.for_compiler(),
            (given, Some(wanted)) if wanted != given => {
                let message = format!("this input cannot be written as a `.{}` file", wanted.extension());
                Err(Diagnostic::new(message).help(format!("give the reproducer the ending `.{}`", given.extension())))
            }
            _ => Ok(self),
        }
    }

    pub fn reducible(&self) -> Result<Box<dyn Reducible + '_>> {
        Ok(match self.format {
            ReproducerFormat::Workload => Box::new(WorkloadText::read(&self.text)?),
            ReproducerFormat::Ir => Box::new(IrText::read(&self.text)),
            ReproducerFormat::Mir => Box::new(MirText::read(&self.text)),
        })
    }
}
