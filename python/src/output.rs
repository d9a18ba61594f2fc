//! What a request gives.

use std::collections::BTreeMap;
use std::sync::Arc;

use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use schedlab::{Diagnostic, Progress};
use serde::Serialize;

use crate::errors::exception;
use crate::worker;

type Page = dyn Fn(&dyn Progress) -> Result<String, Diagnostic> + Send + Sync;

/// A report in each of its forms.
#[pyclass(frozen, module = "schedlab._native")]
#[derive(Default)]
pub struct Output {
    /// By the name of the form, such as `json` or `ir`: its text if it has one, or why it cannot be written.
    forms: BTreeMap<&'static str, Result<Option<String>, Diagnostic>>,
    #[pyo3(get)]
    warnings: Vec<String>,
    /// Made on demand, as some pages need the whole run again, with more on record.
    page: Option<Arc<Page>>,
}

impl Output {
    pub fn of_report(report: &impl Serialize, text: String, warnings: &[impl ToString]) -> Self {
        let json = serde_json::to_string(report).expect("a report is plain data");
        let warnings = warnings.iter().map(ToString::to_string).collect();
        Self { warnings, ..Self::default() }.with("json", Ok(Some(json))).with("text", Ok(Some(text)))
    }

    pub fn with(mut self, form: &'static str, text: Result<Option<String>, Diagnostic>) -> Self {
        self.forms.insert(form, text);
        self
    }

    pub fn with_page(self, page: impl Fn(&dyn Progress) -> Result<String, Diagnostic> + Send + Sync + 'static) -> Self {
        Self { page: Some(Arc::new(page)), ..self }
    }
}

#[pymethods]
impl Output {
    fn form(&self, name: &str) -> PyResult<Option<&str>> {
        let text = self.forms.get(name).ok_or_else(|| PyKeyError::new_err(name.to_owned()))?;
        text.as_ref().map(Option::as_deref).map_err(exception)
    }

    fn page(&self, poll: &Bound<'_, PyAny>) -> PyResult<String> {
        let page = self.page.clone().ok_or_else(|| PyKeyError::new_err("page"))?;
        worker::run(poll, move |job| page(job))
    }
}
