//! Errors and warnings, with their source lines.

use std::sync::Arc;

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// A named text that came from the user.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub text: Arc<str>,
}

/// What is wrong with an input, where, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    message: String,
    help: Option<String>,
    place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Place {
    file: String,
    line: usize,
    text: String,
}

impl Diagnostic {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), help: None, place: None }))
    }

    /// Points at a line, counted from 1.
    pub(crate) fn at(mut self, source: &Source, line: usize) -> Self {
        let text = source.text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        self.0.place = Some(Place { file: source.name.clone(), line, text: text.to_owned() });
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// An unknown name, with the nearest valid one.
    pub(crate) fn unknown<'a>(what: &str, name: &str, valid: impl IntoIterator<Item = &'a str>) -> Self {
        let error = Self::new(format!("unknown {what} `{name}`"));
        match valid.into_iter().min_by_key(|valid| strsim::damerau_levenshtein(name, valid)) {
            Some(nearest) => error.help(format!("the nearest {what} is `{nearest}`")),
            None => error,
        }
    }
}
