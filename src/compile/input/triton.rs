//! Triton's cache and dump folders, and the metadata beside a kernel's files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use super::{Input, Opening};
use crate::compiler::CompilerKind;
use crate::compiler::search::SearchPath;
use crate::diagnostic::{Diagnostic, ErrorKind, Result, Source};

/// The files that Triton writes for a kernel and that can be read, best first.
const ENDINGS: [&str; 3] = ["llir", "amdgcn", "hsaco"];
/// The most kernels that an error lists.
const LISTED: usize = 20;

/// What Triton keeps of a launch in `KERNEL.json`. The IR has none of it, but for the processor from Triton 3.9 on.
#[derive(Deserialize)]
struct KernelMetadata {
    arch: Option<String>,
    shared: u32,
    num_warps: u32,
    enable_fp_fusion: Option<bool>,
}

/// `opening`, with what the metadata beside `path` says wherever the user has said nothing; and the metadata's file.
pub fn with_metadata(path: &Path, opening: &Opening) -> Result<(Opening, Option<PathBuf>)> {
    let mut opening = opening.clone();
    let beside = path.with_extension("json");
    if !has_known_ending(path) || !beside.is_file() {
        return Ok((opening, None));
    }
    let source = Source::read(&beside)?;
    // Such as a report of ours.
    if serde_json::from_str::<serde_json::Value>(&source.text).is_ok_and(|other| other.get("num_warps").is_none()) {
        return Ok((opening, None));
    }
    let metadata: KernelMetadata = serde_json::from_str(&source.text).map_err(|error| {
        Diagnostic::new(format!("`{}` is not Triton's metadata: {error}", source.name))
            .help(format!("move it away, or copy `{}` elsewhere and give --lds-bytes", path.display()))
    })?;
    opening.target = opening.target.or(metadata.arch.filter(|arch| arch.starts_with("gfx")));
    opening.lds_bytes.get_or_insert(metadata.shared);
    opening.workgroup_waves.get_or_insert(metadata.num_warps);
    opening.fp_fusion = opening.fp_fusion.or(metadata.enable_fp_fusion);
    Ok((opening, Some(beside)))
}

impl Input {
    /// One kernel's folder, or a whole cache in which one kernel has the wanted name.
    pub(super) fn of_triton_folder(folder: &Path, opening: &Opening) -> Result<Self> {
        let best = choose_kernel(folder, opening.functions.first().map(String::as_str))?;
        if opening.compiler.is_some() || best.extension().is_none_or(|ending| ending != "llir") {
            return Self::of_file(&best, opening);
        }
        // Another compiler might read the IR, but would make other code than the folder has.
        let mut pythons = opening.compilers(SearchPath::pythons);
        let triton = pythons.find(|found| found.as_ref().map_or(true, |found| found.kind == CompilerKind::Triton));
        if let Some(triton) = triton {
            let triton = triton?;
            let compiler = Some(triton.program.clone());
            let started = Some(Arc::new((triton.program.clone(), triton)));
            return Self::of_file(&best, &Opening { compiler, started, ..opening.clone() });
        }
        let assembly = best.with_extension("amdgcn");
        if !assembly.is_file() {
            return Self::of_file(&best, opening);
        }
        let mut input = Self::of_file(&assembly, opening)?;
        let message = format!("the active Python has no Triton, so only `{}` is read", assembly.display());
        let help = "for the schedulers' phases, `explain` and `tune`, name the Python that has it with --compiler";
        input.warnings.push(Diagnostic::new(message).help(help).warning());
        Ok(input)
    }
}

pub fn has_kernel(folder: &Path) -> Result<bool> {
    Ok(!kernel_files(folder)?.is_empty())
}

/// The best file of each kernel in `folder`, and in the folders within it.
fn kernel_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = entries(folder)?;
    for inner in files.clone().iter().filter(|entry| entry.is_dir()) {
        files.extend(entries(inner)?);
    }
    files.retain(|file| has_known_ending(file));
    files.sort_by_key(|file| (file.with_extension(""), ENDINGS.iter().position(|&ending| has_ending(file, ending))));
    files.dedup_by_key(|file| file.with_extension(""));
    Ok(files)
}

/// That of the one kernel that `wanted` names.
fn choose_kernel(folder: &Path, wanted: Option<&str>) -> Result<PathBuf> {
    let files = kernel_files(folder)?;
    if files.is_empty() {
        let message = format!("`{}` is a folder without a kernel of Triton's", folder.display());
        return Err(Diagnostic::new(message).help("name a file, or Triton's cache or dump folder"));
    }

    let name = |file: &PathBuf| file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let mut chosen: Vec<&PathBuf> =
        files.iter().filter(|file| wanted.is_none_or(|wanted| name(file) == wanted)).collect();
    if let (Some(wanted), []) = (wanted, &chosen[..]) {
        chosen = files.iter().filter(|file| name(file).contains(wanted)).collect();
    }
    let list = |files: &[&PathBuf]| {
        let lines: String = files.iter().take(LISTED).map(|file| format!("\n{}", file.display())).collect();
        if files.len() > LISTED { format!("{lines}\nand {} more", files.len() - LISTED) } else { lines }
    };
    match chosen[..] {
        [file] => Ok(file.clone()),
        [] => Err(Diagnostic::new(format!("`{}` has no kernel `{}`", folder.display(), wanted.unwrap_or_default()))
            .help(format!("its kernels are:{}", list(&Vec::from_iter(&files))))),
        _ => Err(Diagnostic::new(format!("`{}` has {} such kernels", folder.display(), chosen.len()))
            .help(format!("choose one with --function, or name its file:{}", list(&chosen)))),
    }
}

pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    paths
        .map_err(|error| Diagnostic::new(format!("cannot read `{}`: {error}", folder.display())).of_kind(ErrorKind::Io))
}

fn has_known_ending(path: &Path) -> bool {
    ENDINGS.iter().any(|ending| has_ending(path, ending))
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|found| found == ending)
}
