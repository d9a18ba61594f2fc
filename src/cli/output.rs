//! Where results and complaints go.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use miette::{MietteHandlerOpts, ReportHandler};
use serde::Serialize;
use tempfile::NamedTempFile;

use crate::diagnostic::{Diagnostic, Result};

/// A destination, opened before the work starts so that an unwritable one is found at once.
pub enum Output {
    Standard,
    /// A device or a pipe, which cannot be replaced.
    Stream(File, PathBuf),
    /// A draft takes this file's place once it is whole.
    File(PathBuf),
}

impl Output {
    /// Standard output if there is no path, or it is `-`.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|&path| path != Path::new("-")) else { return Ok(Self::Standard) };
        Self::open_file(path).map_err(|error| cannot_write(path, &error))
    }

    fn open_file(path: &Path) -> io::Result<Self> {
        let old = fs::metadata(path).ok();
        if let Some(old) = &old {
            let file = File::options().write(true).open(path)?;
            if !old.is_file() {
                return Ok(Self::Stream(file, path.to_owned()));
            }
        }
        // Through a symbolic link, it is the file behind it that gets replaced.
        let path = if old.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        // This draft is only a trial, so that an interrupted run leaves nothing behind.
        draft_of(&path).map(|_| Self::File(path))
    }

    pub fn write(self, text: &str) -> Result<()> {
        let (result, path) = match self {
            Self::Standard => (io::stdout().lock().write_all(text.as_bytes()), PathBuf::from("standard output")),
            Self::Stream(mut file, path) => (file.write_all(text.as_bytes()), path),
            Self::File(path) => (replace(&path, text), path),
        };
        match result {
            // A reader that has seen enough, such as `head`, is no failure.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(cannot_write(&path, &error)),
            _ => Ok(()),
        }
    }

    pub fn write_json(self, value: &impl Serialize) -> Result<()> {
        let text = serde_json::to_string_pretty(value)
            .map_err(|error| Diagnostic::new(format!("cannot write JSON: {error}")))?;
        self.write(&(text + "\n"))
    }
}

fn draft_of(path: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |draft| File::create_new(draft))
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let mut draft = draft_of(path)?;
    if let Ok(old) = fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}

fn cannot_write(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot write `{}`: {}", path.display(), error.kind()))
}

/// Prints errors or warnings to standard error.
pub fn complain<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    let is_plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    for diagnostic in diagnostics {
        // A command in the advice must stay on one line, to be copied.
        let style = MietteHandlerOpts::new().wrap_lines(false);
        let handler = if is_plain { style.color(false) } else { style }.build();
        note(&fmt::from_fn(|formatter| handler.debug(diagnostic, formatter)).to_string());
    }
}

/// Prints to standard error. If that is closed, there is nobody left to tell.
pub fn note(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
