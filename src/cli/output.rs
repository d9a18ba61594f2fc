//! Where results and complaints go.

use std::borrow::Cow;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use miette::{MietteHandlerOpts, ReportHandler};
use same_file::Handle;
use serde::Serialize;
use tempfile::NamedTempFile;

use crate::diagnostic::{Diagnostic, ErrorKind, Result, printable};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;
const BUFFER_BYTES: usize = 32 << 10;

/// A destination, opened before the work starts so that an unwritable one is found at once.
#[derive(Debug)]
pub enum Output {
    Standard,
    /// A device, a pipe or an open descriptor, which cannot be replaced.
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
        if path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::Error::other("it names a folder, not a file"));
        }
        let file = follow_links(path)?;
        if fs::exists(path)? {
            // Appending keeps what the shell's `>>` keeps, and opening shows that the file may be written.
            let stream = File::options().append(true).open(path)?;
            // Opened anew, it would have an offset of its own, and the shell's next command would write over it.
            if is_descriptor(&file) && Handle::from_file(stream.try_clone()?)? == Handle::stdout()? {
                return Ok(Self::Standard);
            }
            if is_descriptor(&file) || !stream.metadata()?.is_file() {
                return Ok(Self::Stream(stream, path.to_owned()));
            }
        }
        // This draft is only a trial, so that an interrupted run leaves nothing behind.
        draft_of(&file)?;
        Ok(Self::File(file))
    }

    /// Refuses to destroy any of the files that the command reads. `-` stands for standard input.
    pub fn spare(&self, read: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        let path = match self {
            Self::File(path) | Self::Stream(_, path) if path.is_file() => path,
            _ => return Ok(()),
        };
        // What cannot be opened is no input.
        let Ok(old) = Handle::from_path(path) else { return Ok(()) };
        for input in read {
            let input = input.as_ref();
            let is_same = match input.to_str() {
                Some("-") => Handle::stdin().is_ok_and(|stdin| stdin == old),
                // Opening a pipe would block.
                _ => input.is_file() && Handle::from_path(input).is_ok_and(|input| input == old),
            };
            if is_same {
                let message = format!("the output would replace `{}`, which this command reads", path.display());
                return Err(Diagnostic::new(message).help("name another file"));
            }
        }
        Ok(())
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        matches!((self, other), (Self::File(one), Self::File(other)) if one == other)
    }

    /// For people. The names in it are the user's, and must not steer the terminal.
    pub fn write_text(self, text: &str) -> Result<()> {
        self.write(&printable(text))
    }

    /// For programs, byte for byte.
    pub fn write(self, text: &str) -> Result<()> {
        self.write_pieces(&[text.into()])
    }

    pub fn write_pieces(self, pieces: &[Cow<'_, str>]) -> Result<()> {
        let (result, path) = match self {
            Self::Standard => (write_all(io::stdout().lock(), pieces), PathBuf::from("standard output")),
            Self::Stream(file, path) => (write_all(file, pieces), path),
            Self::File(path) => (replace(&path, pieces), path),
        };
        match result {
            // A reader that has seen enough, such as `head`, is no failure.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(cannot_write(&path, &error)),
            _ => Ok(()),
        }
    }

    pub fn write_json(self, value: &impl Serialize) -> Result<()> {
        self.write(&json(value)?)
    }
}

pub fn json(value: &impl Serialize) -> Result<String> {
    let mut text =
        serde_json::to_string_pretty(value).map_err(|error| Diagnostic::new(format!("cannot write JSON: {error}")))?;
    // JSON need not escape these controls, but a terminal obeys them.
    if text.contains(|letter| ('\u{7f}'..='\u{9f}').contains(&letter)) {
        for control in '\u{7f}'..='\u{9f}' {
            text = text.replace(control, &format!("\\u{:04x}", u32::from(control)));
        }
    }
    Ok(text + "\n")
}

/// The file that a path leads to, whether or not that exists yet. A link to an open descriptor is not followed.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Ok(path) };
        if !fs::exists(folder)? {
            return Err(io::Error::other(format!("the folder `{}` does not exist", folder.display())));
        }
        let folder = fs::canonicalize(folder)?;
        path = folder.join(name);
        if !path.is_symlink() || is_descriptor(&path) {
            return Ok(path);
        }
        path = folder.join(fs::read_link(&path)?);
    }
    Err(io::Error::other("its links lead in a circle"))
}

/// Such as `/proc/17/fd/1`, to which `/dev/stdout` leads.
fn is_descriptor(path: &Path) -> bool {
    path.parent()
        .is_some_and(|folder| folder == Path::new("/dev/fd") || folder.starts_with("/proc") && folder.ends_with("fd"))
}

fn draft_of(path: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |draft| File::create_new(draft))
}

fn write_all(destination: impl Write, pieces: &[Cow<'_, str>]) -> io::Result<()> {
    let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, destination);
    pieces.iter().try_for_each(|piece| buffered.write_all(piece.as_bytes()))?;
    buffered.flush()
}

fn replace(path: &Path, pieces: &[Cow<'_, str>]) -> io::Result<()> {
    let draft = draft_of(path)?;
    if let Ok(old) = fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    write_all(draft.as_file(), pieces)?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}

fn cannot_write(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot write `{}`: {error}", path.display())).of_kind(ErrorKind::Io)
}

/// Prints errors or warnings to standard error.
pub fn complain<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    let is_plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    for diagnostic in diagnostics {
        // A command in the advice must stay on one line, to be copied.
        let style = MietteHandlerOpts::new().wrap_lines(false);
        let handler = if is_plain { style.color(false) } else { style }.build();
        to_standard_error(&fmt::from_fn(|formatter| handler.debug(diagnostic, formatter)).to_string());
    }
}

/// Prints text for people to standard error.
pub fn note(text: &str) {
    to_standard_error(&printable(text));
}

/// If that is closed, there is nobody left to tell.
fn to_standard_error(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
