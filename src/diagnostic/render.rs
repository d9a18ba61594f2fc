//! What miette needs to draw a diagnostic.

use std::fmt::Display;

use miette::{LabeledSpan, MietteError, MietteSpanContents, Severity, SourceCode, SourceSpan, SpanContents};

use super::{Diagnostic, Place};

impl miette::Diagnostic for Diagnostic {
    fn severity(&self) -> Option<Severity> {
        Some(if self.0.is_warning { Severity::Warning } else { Severity::Error })
    }

    fn help<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        Some(Box::new(self.advice()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self.0.place.as_ref()?)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let text = &self.0.place.as_ref()?.text;
        let indent = text.len() - text.trim_start().len();
        Some(Box::new(std::iter::once(LabeledSpan::underline((indent, text.trim().len())))))
    }
}

/// A place keeps only its own line, which it numbers as the file does.
impl SourceCode for Place {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let span = (0, self.text.len()).into();
        let line = self.line.saturating_sub(1);
        Ok(Box::new(MietteSpanContents::new_named(self.file.clone(), self.text.as_bytes(), span, line, 0, 1)))
    }
}
