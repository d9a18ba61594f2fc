//! A compiler that stays started from one call to the next.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::thread;

use pyo3::prelude::*;
use schedlab::{Diagnostic, Opening};

/// Starts in the background, and ends when Python drops it.
#[pyclass(frozen, from_py_object, module = "schedlab._native")]
#[derive(Clone)]
pub struct StartedCompiler {
    program: PathBuf,
    opening: Arc<OnceLock<Result<Opening, Diagnostic>>>,
}

#[pymethods]
impl StartedCompiler {
    #[new]
    fn new(program: PathBuf) -> PyResult<Self> {
        let compiler = Self { program, opening: Arc::default() };
        let starting = compiler.clone();
        // A failure is kept for the first call.
        thread::Builder::new().spawn(move || drop(starting.opening()))?;
        Ok(compiler)
    }
}

impl StartedCompiler {
    /// Waits until it has started.
    pub fn opening(&self) -> Result<Opening, Diagnostic> {
        let start = || {
            let mut opening = Opening::default();
            opening.start_compiler(&self.program).map(|()| opening)
        };
        self.opening.get_or_init(start).clone()
    }
}
