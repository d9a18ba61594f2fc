//! The names that stand for many inputs: the built-in suite, and a folder.

use std::ffi::OsStr;
use std::path::Path;

use super::triton;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::iglp::Strategy;
use crate::thread_trace;

const SUITE_NAME: &str = "suite";
const SUITE: [&str; 9] = [
    "km_kn_mn",
    "km_nk_mn",
    "mk_kn_mn",
    "mk_nk_mn",
    "tiles/128x64",
    "tiles/128x128",
    "tiles/256x256",
    "attention",
    "attention_fma",
];

/// Of the files that a strategy can be tried on.
const ENDINGS: [&str; 14] =
    ["ll", "bc", "mir", "yaml", "yml", "json", "hip", "cu", "cpp", "cc", "cxx", "c++", "c", "cl"];

/// The inputs that a name stands for, in order. Absent if it names one input, as a folder of Triton's does.
pub fn suite_members(name: &str) -> Result<Option<Vec<String>>> {
    let path = Path::new(name);
    // As with a built-in workload, `./` still reaches a folder of this name.
    if name.trim().eq_ignore_ascii_case(SUITE_NAME) {
        return Ok(Some(SUITE.map(str::to_owned).into()));
    }
    if !path.is_dir() || thread_trace::is_trace(path) || triton::has_kernel(path)? {
        return Ok(None);
    }
    let mut files = triton::entries(path)?;
    files.retain(|file| {
        let is_hidden = file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let has_ending = |found: &OsStr| ENDINGS.iter().any(|ending| found.eq_ignore_ascii_case(ending));
        file.is_file() && !is_hidden && file.extension().is_some_and(has_ending) && !is_strategy(file)
    });
    if files.is_empty() {
        let message = format!("`{name}` is a folder without an input, or a kernel of Triton's");
        return Err(Diagnostic::new(message).help(format!("an input ends in .{}", ENDINGS.join(", ."))));
    }
    files.sort();
    Ok(Some(files.iter().map(|file| file.display().to_string()).collect()))
}

/// Strategies are often kept beside the kernels that they are tried on. A file that cannot be read stays an input, and
/// fails as one.
fn is_strategy(file: &Path) -> bool {
    let is_document = |ending: &OsStr| ["yaml", "yml", "json"].iter().any(|known| ending.eq_ignore_ascii_case(known));
    file.extension().is_some_and(is_document) && Source::read(file).is_ok_and(|source| Strategy::read(&source).is_ok())
}
