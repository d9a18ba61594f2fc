//! A workload in the forms that a compiler reads.

use super::{Input, Opening};
use crate::analysis::{self, AnalysisChoices};
use crate::compiler::Compiler;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::reuse::Store;
use crate::workload::{self, Workload};

impl Input {
    /// The same instructions and DAGs as MIR. It must be a workload.
    pub(crate) fn as_mir(&self, analyses: &AnalysisChoices) -> Result<Self> {
        let mut module = self.exported_workload().module.clone();
        let results = analysis::run(&mut module, &self.target, analyses, &mut Store::default());
        let mut warnings: Vec<Diagnostic> = results.warnings().map(|text| Diagnostic::new(text).warning()).collect();
        let text = workload::to_mir(&module, &self.target, &mut warnings)?;
        let mut input = Self::of_mir(&Source::new(format!("{} (as MIR)", self.name), &text), &self.on_own_target())?;
        input.warnings.extend(warnings);
        Ok(Self { paths: self.paths.clone(), ..input })
    }

    /// Its IR, from which a compiler selects its own instructions: this one, else the usual. It must be a workload.
    pub(crate) fn as_ir(&self, compiler: Option<&Compiler>) -> Result<Self> {
        let text = workload::to_llvm_ir(&self.exported_workload().module, &self.target)?;
        let source = Source::new(format!("{} (as IR)", self.name), &text);
        let input = match compiler {
            Some(compiler) => Self::of_ir_by(compiler, &source, &self.on_own_target())?,
            None => Self::of_ir(&source.name.clone(), Some(source), &self.on_own_target())?,
        };
        Ok(Self { paths: self.paths.clone(), ..input })
    }

    fn exported_workload(&self) -> &Workload {
        self.workload().expect("only a workload is exported")
    }

    /// The exported text names a processor, but not the target file that the workload may name.
    fn on_own_target(&self) -> Opening {
        Opening { target: Some(self.target_reference.clone()), ..self.opening.clone() }
    }
}
