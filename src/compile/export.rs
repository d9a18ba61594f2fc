//! A workload as text, in each of its forms.

use super::Input;
use crate::analysis::AnalysisChoices;
use crate::diagnostic::{Diagnostic, Result};
use crate::workload::{self, Workload};

/// A workload file with all its generators' parameters, and the target that the input was opened for.
///
/// ```
/// use schedlab::{Input, Opening, generate};
///
/// let workload = "{version: 1, functions: [{name: deep, gemm: {k_step: 64}}]}";
/// let input = Input::from_text("deep.yaml", workload, &Opening::default())?;
/// assert!(generate::yaml(&input)?.contains("tile: "));
/// assert!(generate::llvm_ir(&input)?.contains("define amdgpu_kernel void @deep("));
/// # Ok::<(), schedlab::Diagnostic>(())
/// ```
///
/// # Errors
///
/// If the input is no workload.
pub fn yaml(input: &Input) -> Result<String> {
    workload_of(input)?.text_with_parameters(&[], named_target(input)?)
}

/// A workload file with every statement written out.
///
/// # Errors
///
/// If the input is no workload.
pub fn statements(input: &Input) -> Result<String> {
    workload::to_yaml(&workload_of(input)?.module, named_target(input)?)
}

/// A workload as LLVM IR.
///
/// # Errors
///
/// If the input is no workload, or its target is no AMD GPU.
pub fn llvm_ir(input: &Input) -> Result<String> {
    workload::to_llvm_ir(&workload_of(input)?.module, &input.target)
}

/// A workload's lowered instructions, as MIR that llc reads.
///
/// # Errors
///
/// If the input is no workload, or has no such form on its target.
pub fn mir(input: &Input) -> Result<String> {
    workload_of(input)?;
    Ok(input.as_mir(&AnalysisChoices::default())?.source().text.to_string())
}

/// A workload file of `size` calls, kernels, stores or addresses, which shows how the work of `inlining`,
/// `interference`, `dependence` or `strength-reduction` grows.
///
/// # Errors
///
/// If the analysis is none of those, or the size is past its limit.
pub fn large(analysis: &str, size: u32) -> Result<String> {
    Ok(workload::large_module(analysis.parse()?, size, None)?.text.to_string())
}

fn workload_of(input: &Input) -> Result<&Workload> {
    input.workload().ok_or_else(|| Diagnostic::new(format!("`{}` is not a workload", input.name)))
}

fn named_target(input: &Input) -> Result<Option<&str>> {
    Ok(input.opening.target.as_deref().or(workload_of(input)?.target.as_deref()))
}
