//! A module of IR as a compiler is given it, and what it says of its own origin.

use std::borrow::Cow;
use std::path::Path;

use crate::diagnostic::{Result, Source, read_bytes};
use crate::ir;

/// A module of LLVM IR.
#[derive(Clone, Copy, Debug)]
pub enum Ir<'a> {
    Text(&'a Source),
    Bitcode(&'a Path),
}

/// What made a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Producer {
    /// With its major version, and whether it is AMD's build.
    Clang {
        release: u32,
        is_rocm: bool,
    },
    Triton,
}

/// Bitcode has its triple in its string table, with nothing to mark where it ends.
const BITCODE_TRIPLES: [&str; 3] = ["amdgcn-amd-amdhsa", "s390x-unknown-linux-gnu", "s390x-ibm-linux"];

impl<'a> Ir<'a> {
    pub fn name(self) -> String {
        match self {
            Self::Text(source) => source.name.clone(),
            Self::Bitcode(path) => path.display().to_string(),
        }
    }

    pub fn bytes(self) -> Result<Cow<'a, [u8]>> {
        match self {
            Self::Text(source) => Ok(source.text.as_bytes().into()),
            Self::Bitcode(path) => read_bytes(path).map(Cow::Owned),
        }
    }
}

/// The triple and the processor that IR, MIR or bitcode states. Bitcode shows no processor.
pub fn stated_target(module: &[u8]) -> (Option<&str>, Option<String>) {
    match str::from_utf8(module) {
        Ok(text) if !is_bitcode(module) => (ir::stated_triple(text), ir::stated_processor(text)),
        _ => (BITCODE_TRIPLES.into_iter().find(|triple| after(module, triple).is_some()), None),
    }
}

impl Producer {
    pub fn of(module: &[u8]) -> Option<Self> {
        // Triton's device libraries bring a clang's identification with them.
        if after(module, "producer: \"triton\"").or_else(|| after(module, "@global_smem = external")).is_some() {
            return Some(Self::Triton);
        }
        let digits = after(module, "clang version ")?.split(|byte| !byte.is_ascii_digit()).next()?;
        let release = str::from_utf8(digits).ok()?.parse().ok()?;
        Some(Self::Clang { release, is_rocm: after(module, "AMD clang version ").is_some() })
    }
}

impl std::fmt::Display for Producer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Clang { release, is_rocm: true } => write!(formatter, "ROCm's clang {release}"),
            Self::Clang { release, is_rocm: false } => write!(formatter, "clang {release}"),
            Self::Triton => formatter.write_str("Triton"),
        }
    }
}

/// Whether these bytes start as LLVM bitcode does, bare or wrapped.
pub fn is_bitcode(start: &[u8]) -> bool {
    start.starts_with(b"BC\xc0\xde") || start.starts_with(b"\xde\xc0\x17\x0b")
}

fn after<'a>(bytes: &'a [u8], marker: &str) -> Option<&'a [u8]> {
    memchr::memmem::find(bytes, marker.as_bytes()).map(|start| &bytes[start + marker.len()..])
}
