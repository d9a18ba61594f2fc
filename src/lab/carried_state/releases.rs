//! The same question for other releases of LLVM: to the model under each profile, and to further compilers.

use schemars::JsonSchema;
use serde::Serialize;

use super::confirm::Confirmer;
use super::options::ReentryOptions;
use super::result::StaleRead;
use super::sequence::{ChosenFunctions, FunctionSequence};
use super::test_case::TestCase;
use crate::compile::{Input, Opening};
use crate::compiler::Compiler;
use crate::diagnostic::{ErrorKind, Result};
use crate::profile::Profile;
use crate::progress::Progress;
use crate::target::Target;

/// Whether stale counts change the input's code under one release of LLVM.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ReleaseVerdict {
    /// LLVM's major version.
    pub release: Option<u32>,
    /// The compiler that was asked. Absent for the model's prediction.
    pub compiler: Option<String>,
    /// The functions in which they do. Absent where there is no answer.
    pub stale_in: Option<Vec<String>>,
    /// Why there is none.
    pub failure: Option<String>,
}

impl ReleaseVerdict {
    /// One release's failure is part of the answer, and leaves the others to be asked.
    fn new(release: Option<u32>, compiler: Option<String>, found: Result<Vec<String>>) -> Result<Self> {
        match found {
            Ok(mut functions) => {
                functions.dedup();
                Ok(Self { release, compiler, stale_in: Some(functions), failure: None })
            }
            Err(error) if matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Io) => Err(error),
            Err(error) => Ok(Self { release, compiler, stale_in: None, failure: Some(error.to_string()) }),
        }
    }
}

/// Under each built-in profile. IR keeps the instructions that its own compiler has selected.
pub fn predicted(
    inputs: &[Input],
    only: ChosenFunctions<'_>,
    options: &ReentryOptions,
    progress: &dyn Progress,
) -> Result<Vec<ReleaseVerdict>> {
    let under = |release: u32| {
        let reopen =
            |input: &Input| input.reopened(&Opening { llvm: Some(release.to_string()), ..input.opening.clone() });
        let inputs: Vec<Input> = inputs.iter().map(reopen).collect::<Result<_>>()?;
        let (_, findings) =
            FunctionSequence::new(&inputs, &options.run)?.examine(only, &options.kinds, progress, &mut Vec::new())?;
        Ok(findings.into_iter().map(|finding| finding.function).collect())
    };
    Profile::releases().map(|release| ReleaseVerdict::new(Some(release), None, under(release))).collect()
}

/// Which of the findings a compiler shows.
pub fn asked(case: &TestCase, compiler: &Compiler, target: &Target, findings: &[StaleRead]) -> Result<ReleaseVerdict> {
    let shown = || {
        let confirmer = Confirmer::new(case, compiler, target)?;
        let mut functions = Vec::new();
        for finding in findings {
            functions.extend(confirmer.shows(finding)?.then(|| finding.function.clone()));
        }
        Ok(functions)
    };
    ReleaseVerdict::new(compiler.release(), Some(compiler.name()), shown())
}
