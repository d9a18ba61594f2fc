//! An input as one text, which can be cut down, or handed to llc.

use super::{Company, Finding, Kind, statements};
use crate::compile::{Content, Input, Opening, Options};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::workload;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Workload,
    Ir,
    Mir,
}

impl Form {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Workload => "yaml",
            Self::Ir => "ll",
            Self::Mir => "mir",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    pub form: Form,
    pub text: String,
    /// Names the target, which a cut could remove from the text.
    pub(super) opening: Opening,
}

impl Case {
    /// One module of IR or MIR, or any number of workloads.
    pub fn new(inputs: &[Input], opening: &Opening) -> Result<Self> {
        let workloads: Vec<_> = inputs
            .iter()
            .filter_map(|input| if let Content::Workload(workload) = &input.content { Some(&**workload) } else { None })
            .collect();
        let named = opening.target.clone().or_else(|| workloads.first()?.target.clone());
        let target = named.or_else(|| Some(inputs.first()?.target.name.clone()));
        let (form, text) = match inputs {
            [Input { content: Content::Mir(module), .. }] => (Form::Mir, module.source().text.to_string()),
            [Input { content: Content::Ir(compiled), name, .. }] => {
                let bitcode = || Diagnostic::new(format!("`{name}` is bitcode")).help("make it text with `llvm-dis`");
                (Form::Ir, compiled.text.as_ref().ok_or_else(bitcode)?.text.to_string())
            }
            _ if workloads.len() == inputs.len() => (Form::Workload, statements::join(&workloads, target.as_deref())?),
            _ => {
                let message = "--llc, --shrink and --reproducer need one module, or else only workloads";
                return Err(Diagnostic::new(message).help("join modules of IR with `llvm-link -S`"));
            }
        };
        Ok(Self { form, text, opening: Opening { target, ..opening.clone() } })
    }

    pub(super) fn with(&self, text: String) -> Self {
        Self { form: self.form, text, opening: self.opening.clone() }
    }

    pub(super) fn source(&self) -> Source {
        Source::new(format!("reproducer.{}", self.form.extension()), &self.text)
    }

    pub fn open(&self) -> Result<Input> {
        Input::of_source(self.source(), &self.opening)
    }

    /// Itself, unless it is a workload, which becomes IR.
    pub fn for_llc(&self) -> Result<Self> {
        if self.form != Form::Workload {
            return Ok(self.clone());
        }
        let text = workload::to_llvm_ir(&workload::parse(&self.source())?.module, &self.open()?.target)?;
        Ok(Self { form: Form::Ir, ..self.with(text) })
    }

    /// The model's findings of these kinds.
    pub(super) fn findings(&self, options: &Options, kinds: &[Kind]) -> Result<Vec<Finding>> {
        Ok(Company::new(&[self.open()?], options, &mut Vec::new())?.examine(kinds)?.1)
    }
}
