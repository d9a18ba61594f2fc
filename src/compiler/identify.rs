//! Telling from `--version` what kind of compiler a program is.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::process::{self, INSTALL, RunFailure, RunLimits};
use super::{Compiler, CompilerKind, TritonServers};
use crate::diagnostic::{Diagnostic, ErrorKind, Result};

/// For `--version`, which does no work, though Python takes a while to import Triton.
const VERSION_LIMIT: Duration = Duration::from_secs(60);
/// What `--version` says in the branches that change the AMDGPU back end. A distribution's build does not.
const FORKS: [&str; 4] = ["AMD clang", "AMD LLVM", "AOMP", "roc-"];

impl Compiler {
    #[cfg(test)]
    pub fn find(named: Option<&Path>) -> Result<Self> {
        Self::identify(named.unwrap_or(Path::new("llc-22")), &RunLimits::default())
    }

    pub fn identify(program: &Path, limits: &RunLimits) -> Result<Self> {
        let quick = RunLimits { time: VERSION_LIMIT.min(limits.time), ..limits.clone() };
        let explain = |failure: RunFailure, subject: &str| failure.explain(program, subject).or_help(INSTALL);
        let version = ["--version".to_owned()];
        let servers = TritonServers::default();
        let mut text =
            process::run(program, &version, b"", &quick).map_err(|failure| explain(failure, "--version"))?.output;
        if text.starts_with("Python ") {
            text = servers
                .run(program, &version, b"", &quick)
                .map_err(|failure| explain(failure, "import triton"))?
                .output;
        }
        let triton_version = word_after(&text, "Triton version ");
        let (kind, version) = match (word_after(&text, "clang version "), word_after(&text, "LLVM version ")) {
            (Some(version), _) => (CompilerKind::Clang, version),
            (None, Some(version)) if triton_version.is_some() => (CompilerKind::Triton, version),
            (None, Some(version)) => (CompilerKind::Llc, version),
            (None, None) => {
                let message = format!("`{}` is not llc, clang or Python: it prints no LLVM version", program.display());
                return Err(Diagnostic::new(message).of_kind(ErrorKind::NoCompiler).help(INSTALL));
            }
        };
        Ok(Self {
            program: clang_behind_hipcc(&text).unwrap_or_else(|| program.to_owned()),
            kind,
            version,
            triton_version,
            is_fork: FORKS.iter().any(|mark| text.contains(mark)),
            limits: limits.clone(),
            flags: Vec::new(),
            optimisation: "-O3".to_owned(),
            fp_fusion: true,
            servers: servers.into(),
        })
    }
}

/// hipcc adds flags that make every input HIP source, so its clang is run instead.
fn clang_behind_hipcc(version_text: &str) -> Option<PathBuf> {
    let folder = version_text.lines().find_map(|line| line.strip_prefix("InstalledDir: "))?;
    version_text.contains("HIP version").then(|| Path::new(folder.trim()).join("clang"))
}

fn word_after(text: &str, marker: &str) -> Option<String> {
    text.split_once(marker)?.1.split_whitespace().next().map(str::to_owned)
}
