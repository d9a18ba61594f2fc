//! Where compilers and LLVM's other tools are usually installed.

use std::env;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::process::{INSTALL, RunLimits};
use super::{Compiler, Producer};
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::profile::USUAL_RELEASE;

/// The releases that are looked for under names such as `llc-21`.
const RELEASES: std::ops::RangeInclusive<u32> = 14..=30;

/// The folders that are searched.
#[derive(Clone, Debug, Default)]
pub struct SearchPath {
    path: Vec<PathBuf>,
    rocm: Vec<PathBuf>,
    /// The active virtual or conda environment.
    python: Vec<PathBuf>,
    /// The Python that calls us, whose environment need not be active.
    own_python: Option<PathBuf>,
}

impl SearchPath {
    pub fn from_environment() -> Self {
        let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
        let rocm = PathBuf::from(variable("ROCM_PATH").unwrap_or_else(|| "/opt/rocm".into()));
        let environments = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable);
        Self {
            path: variable("PATH").iter().flat_map(env::split_paths).collect(),
            rocm: vec![rocm.join("llvm/bin"), rocm.join("lib/llvm/bin")],
            python: environments.map(|prefix| Path::new(&prefix).join("bin")).collect(),
            own_python: None,
        }
    }

    pub fn with_python(self, own_python: Option<PathBuf>) -> Self {
        Self { own_python, ..self }
    }

    /// For IR: those of the wanted release, `llc-22`, then whatever may have made the IR, then the others.
    pub fn back_ends(&self, producer: Option<Producer>, wanted: Option<u32>) -> Vec<PathBuf> {
        let mut programs = IndexSet::<PathBuf>::from_iter(self.back_ends_of(wanted));
        programs.extend(self.on_path(&format!("llc-{USUAL_RELEASE}")));
        match producer {
            Some(Producer::Triton) => programs.extend(self.pythons()),
            Some(Producer::Clang { is_rocm: true, .. }) => programs.extend(self.in_rocm("clang")),
            Some(Producer::Clang { release, .. }) => {
                programs.extend(self.on_path(&format!("llc-{release}")));
                programs.extend(self.on_path(&format!("clang-{release}")));
            }
            None => {}
        }
        programs.extend(self.tools("llc"));
        programs.extend(self.tools("clang"));
        programs.extend(self.pythons());
        programs.into_iter().collect()
    }

    /// The llc and the clang that are named after a release.
    pub fn back_ends_of(&self, release: Option<u32>) -> Vec<PathBuf> {
        ["llc", "clang"].iter().filter_map(|tool| self.of_release(release, tool)).collect()
    }

    /// For source. After the wanted release comes ROCm's clang, because it has the headers and builds the user's code.
    pub fn front_ends(&self, wanted: Option<u32>) -> Vec<PathBuf> {
        let first = self.of_release(wanted, "clang").into_iter().chain(self.in_rocm("clang"));
        let programs: IndexSet<PathBuf> = first.chain(self.tools("clang")).collect();
        programs.into_iter().collect()
    }

    pub fn pythons(&self) -> Vec<PathBuf> {
        let active = first_in(&self.python, "python");
        let on_path = self.on_path("python3").or_else(|| self.on_path("python"));
        [self.own_python.clone(), active, on_path].into_iter().flatten().collect()
    }

    /// Every installed copy of one of LLVM's tools: the usual release, the plain name, ROCm's, then newest first.
    pub fn tools(&self, tool: &str) -> Vec<PathBuf> {
        let releases = RELEASES.rev().filter(|&release| release != USUAL_RELEASE);
        let usual = [self.on_path(&format!("{tool}-{USUAL_RELEASE}")), self.on_path(tool), self.in_rocm(tool)];
        let others = releases.map(|release| self.on_path(&format!("{tool}-{release}")));
        usual.into_iter().chain(others).flatten().collect()
    }

    /// The same, after that of the wanted release.
    pub fn tools_from(&self, wanted: Option<u32>, tool: &str) -> Vec<PathBuf> {
        self.of_release(wanted, tool).into_iter().chain(self.tools(tool)).collect()
    }

    fn of_release(&self, release: Option<u32>, tool: &str) -> Option<PathBuf> {
        self.on_path(&format!("{tool}-{}", release?))
    }

    /// The tool that belongs to the same LLVM as `program`: `llvm-objdump-21` for `llc-21`.
    pub fn beside(&self, program: &Path, tool: &str) -> Option<PathBuf> {
        let name = program.file_name()?.to_str()?;
        let release = name.rsplit_once('-').and_then(|(_, suffix)| suffix.parse::<u32>().ok());
        let located = if program.components().count() > 1 { program.to_owned() } else { first_in(&self.path, name)? };
        let versioned = release.and_then(|release| first_in(&[located.parent()?], &format!("{tool}-{release}")));
        // Debian's `llc-22` is a link into a folder that has all of that release's tools, under plain names.
        versioned.or_else(|| first_in(&[located.canonicalize().ok()?.parent()?], tool))
    }

    /// The bare name, which reads better in messages.
    fn on_path(&self, name: &str) -> Option<PathBuf> {
        first_in(&self.path, name).map(|_| name.into())
    }

    fn in_rocm(&self, name: &str) -> Option<PathBuf> {
        first_in(&self.rocm, name)
    }
}

fn first_in(folders: &[impl AsRef<Path>], name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    folders.iter().map(|folder| folder.as_ref().join(&file)).find(|path| path.is_file())
}

/// Those of these programs that are compilers, identified one by one. A Python without Triton is none.
pub fn compilers(programs: Vec<PathBuf>, limits: RunLimits) -> impl Iterator<Item = Result<Compiler>> {
    let identified = programs.into_iter().map(move |program| Compiler::identify(&program, &limits));
    // These errors are ours, and say nothing of the program.
    let is_ours = |error: &Diagnostic| matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Io);
    identified.filter(move |result| result.as_ref().err().is_none_or(is_ours))
}

/// `what` is the kind of program that was looked for.
pub fn none_found(what: &str) -> Diagnostic {
    Diagnostic::new(format!("this needs {what}, and there is none on the PATH or under ROCM_PATH"))
        .of_kind(ErrorKind::NoCompiler)
        .help(INSTALL)
}
