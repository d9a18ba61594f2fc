//! Errors and warnings, with their source lines.

mod render;
mod source;

pub use source::{Source, read_bytes};

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// What is wrong with an input, where, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Diagnostic(Box<Details>);

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input, a target, a strategy or an option is malformed, or they do not go together.
    Input,
    /// A file cannot be read or written.
    Io,
    /// The input is past a stated limit.
    Limit,
    /// No compiler was found, or the named program is none.
    NoCompiler,
    /// The compiler cannot read the input, which is malformed or from another release of LLVM.
    Unreadable,
    /// The compiler reported any other error. The message has its own words.
    Compiler,
    /// The compiler crashed, or was killed.
    Crash,
    /// The compiler ran past its time limit.
    Timeout,
    /// The model's allocator ran out of registers.
    Allocation,
    /// The independent checker rejected a phase, which is a fault of schedlab or of the target's rules.
    Verification,
    /// The final code uses a register while its load is in flight, or lacks wait states.
    Unsafe,
    /// The caller cancelled the call.
    Cancelled,
}

impl ErrorKind {
    /// Whether such an error says nothing of the code that was being tried.
    pub(crate) fn is_environmental(self) -> bool {
        matches!(self, Self::Cancelled | Self::NoCompiler | Self::Io)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    place: Option<Place>,
    is_warning: bool,
    is_survived_failure: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Place {
    file: String,
    line: usize,
    text: String,
}

impl Diagnostic {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        let message = printable(&message.into());
        let kind = ErrorKind::Input;
        Self(Box::new(Details {
            kind,
            message,
            help: None,
            place: None,
            is_warning: false,
            is_survived_failure: false,
        }))
    }

    /// The refusal of an input that is past a stated limit.
    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self::new(message).of_kind(ErrorKind::Limit)
    }

    pub(crate) fn of_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Points at a line, counted from 1.
    pub(crate) fn at(mut self, source: &Source, line: usize) -> Self {
        let text = source.text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        self.0.place = Some(Place { file: printable(&source.name), line, text: printable(&shorten(text)) });
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(printable(&help.into()));
        self
    }

    /// Adds advice unless it has some.
    pub(crate) fn or_help(self, help: impl Into<String>) -> Self {
        if self.0.help.is_some() { self } else { self.help(help) }
    }

    /// Marks it as something that does not stop the run.
    pub(crate) fn warning(mut self) -> Self {
        self.0.is_warning = true;
        self
    }

    /// Marks a failure of the compiler as a warning, because the model's prediction took the place of its code.
    pub(crate) fn with_model_standing_in(mut self) -> Self {
        self.0.is_survived_failure = true;
        self.help("all that follows is the model's prediction").warning()
    }

    /// Whether it is such a failure.
    pub(crate) fn has_model_standing_in(&self) -> bool {
        self.0.is_survived_failure
    }

    /// Turns a warning into a refusal.
    pub(crate) fn error(mut self) -> Self {
        self.0.is_warning = false;
        self
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The name of the file that it points into.
    pub fn file(&self) -> Option<&str> {
        self.0.place.as_ref().map(|place| place.file.as_str())
    }

    /// The line that it points at, from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.place.as_ref().map(|place| place.line)
    }

    /// What to do about it.
    pub fn advice(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// An unknown name, with the nearest valid one.
    pub(crate) fn unknown<'a>(what: &str, name: &str, valid: impl IntoIterator<Item = &'a str>) -> Self {
        let error = Self::new(format!("unknown {what} `{}`", shorten(name)));
        let typed = shorten(name).to_lowercase();
        match valid.into_iter().min_by_key(|valid| strsim::damerau_levenshtein(&typed, &valid.to_lowercase())) {
            Some(nearest) => error.help(format!("the nearest {what} is `{nearest}`")),
            None => error,
        }
    }
}

/// Keeps the user's text from steering the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && !"\n\t".contains(letter), "\u{fffd}")
}

/// Cuts the user's text to what is worth showing.
fn shorten(text: &str) -> String {
    match text.char_indices().nth(200) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests;
