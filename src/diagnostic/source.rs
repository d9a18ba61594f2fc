//! Reading the user's text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use super::{Diagnostic, ErrorKind, Result};

const MAX_MEBIBYTES: u64 = 256;
/// How compressed files start.
const PACKED: [(&[u8], &str); 5] = [
    (b"\x1f\x8b", "gzip"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"\xfd7zXZ", "xz"),
    (b"BZh", "bzip2"),
    (b"PK\x03\x04", "zip"),
];

/// A named text that came from the user.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub text: Arc<String>,
}

impl Source {
    /// Drops a byte-order mark.
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        Self::owning(name.into(), text.to_owned())
    }

    fn owning(name: String, mut text: String) -> Self {
        text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
        Self { name, text: text.into() }
    }

    /// Refuses text that a reader of lines would take for one line.
    pub(crate) fn check_line_endings(&self) -> Result<()> {
        let text = self.text.trim_end();
        if text.contains('\r') && !text.contains('\n') {
            let message = format!("{} ends its lines with carriage returns alone", self.name);
            return Err(Diagnostic::new(message).help("save it with LF or CRLF line endings"));
        }
        Ok(())
    }

    /// Reads a UTF-8 file, or standard input for `-`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
        let bytes = if is_stdin { read_bounded(io::stdin().lock(), 0) } else { read_file(path) };
        let bytes = bytes.map_err(|error| cannot_read(&name, &error))?;
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Self::owning(name, text)),
            Err(error) if matches!(error.as_bytes(), [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => {
                Err(Diagnostic::new(format!("`{name}` is UTF-16 text")).help("save it as UTF-8"))
            }
            Err(error) if error.as_bytes().starts_with(b"BC\xc0\xde") => {
                Err(Diagnostic::new(format!("`{name}` is LLVM bitcode"))
                    .help("name its file, or pass it through llvm-dis"))
            }
            Err(error)
                if let Some((_, tool)) = PACKED.iter().find(|(magic, _)| error.as_bytes().starts_with(magic)) =>
            {
                Err(Diagnostic::new(format!("`{name}` is compressed with {tool}")).help("unpack it first"))
            }
            Err(error) => {
                let line =
                    1 + memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count();
                Err(Diagnostic::new(format!("`{name}` is not UTF-8 text: line {line} has an invalid byte")))
            }
        }
    }
}

/// Reads a binary file, under the same limit as text.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    read_file(path).map_err(|error| cannot_read(&path.display().to_string(), &error))
}

fn cannot_read(name: &str, error: &io::Error) -> Diagnostic {
    let kind = if error.kind() == io::ErrorKind::FileTooLarge { ErrorKind::Limit } else { ErrorKind::Io };
    Diagnostic::new(format!("cannot read `{name}`: {error}")).of_kind(kind)
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_bounded(file, size)
}

fn read_bounded(reader: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let limit = MAX_MEBIBYTES << 20;
    let too_large =
        || io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than the limit of {MAX_MEBIBYTES} MiB"));
    if expected > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected as usize + 1);
    if reader.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}
