//! From HIP, C++, C or OpenCL to optimised IR, by clang.

use std::ffi::OsString;
use std::path::Path;

use super::{Compiler, CompilerOutput, process};
use crate::diagnostic::{Result, Source};
use crate::target::{Family, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Hip,
    /// Whatever clang takes the file's ending for, compiled for the target itself and with no host.
    Plain,
}

impl Language {
    /// By a file's ending and, since HIP is often kept in `.cpp` files, by its text. Absent if it is not source.
    pub fn of(source: &Source, clang_flags: &[String]) -> Option<Self> {
        let extension = Path::new(&source.name).extension()?.to_str()?.to_ascii_lowercase();
        let has_hip_flag = clang_flags
            .iter()
            .any(|flag| matches!(flag.as_str(), "hip" | "-xhip" | "--hip-link") || flag.starts_with("--offload-arch"));
        let has_hip_text = || ["__global__", "<hip/", "\"hip/"].iter().any(|mark| source.text.contains(mark));
        match extension.as_str() {
            "hip" | "cu" => Some(Self::Hip),
            "cpp" | "cc" | "cxx" | "c++" if has_hip_flag || has_hip_text() => Some(Self::Hip),
            "cpp" | "cc" | "cxx" | "c++" | "c" | "cl" => Some(Self::Plain),
            _ => None,
        }
    }
}

impl Compiler {
    /// Compiles a source file with line tables. `clang_flags` come last, so that they override ours.
    pub fn emit_ir(
        &self,
        path: &Path,
        language: Language,
        (target, processor): (&Target, &str),
        clang_flags: &[String],
    ) -> Result<CompilerOutput> {
        let mut flags: Vec<String> = Vec::new();
        if language == Language::Hip && target.family == Family::Amdgpu {
            flags.extend(["-x", "hip", "--cuda-device-only"].map(str::to_owned));
            if !clang_flags.iter().any(|flag| flag.starts_with("--offload-arch")) {
                flags.push(format!("--offload-arch={processor}"));
            }
        } else {
            flags.extend(target_flags(&target.triple, Some(processor)));
        }
        flags.extend(["-O3", "-gline-tables-only", "-S", "-emit-llvm", "-o", "-"].map(str::to_owned));
        flags.extend(through_clang(&self.flags));
        flags.extend(clang_flags.iter().cloned());
        let mut arguments: Vec<OsString> = flags.into_iter().map(OsString::from).collect();
        // A name that starts with `-` or `@` must not be taken for a flag or a response file.
        let is_plain = !path.as_os_str().as_encoded_bytes().first().is_some_and(|first| b"-@".contains(first));
        arguments.push(if is_plain { path.into() } else { Path::new(".").join(path).into() });

        let name = path.display().to_string();
        let printed = process::run(&self.program, &arguments, b"", &self.limits).map_err(|failure| {
            failure.explain(&self.program, &name).or_help(
                "give clang the build's include paths and macros with --cflag; a kernel that uses nothing of ROCm \
                 compiles with --cflag=-nogpuinc --cflag=-nogpulib",
            )
        })?;
        let warning = printed.warning(&self.program, &name);
        Ok(CompilerOutput {
            source: Source::new(format!("{name} (as IR)"), &printed.output),
            warning,
            slot_numbers: Vec::new(),
        })
    }
}

/// How clang's driver is told the triple and the processor.
pub(super) fn target_flags(triple: &str, processor: Option<&str>) -> Vec<String> {
    let mut flags = vec![format!("--target={triple}")];
    if triple.starts_with("amdg") {
        flags.push("-nogpulib".to_owned());
        flags.extend(processor.map(|processor| format!("-mcpu={processor}")));
    } else {
        flags.extend(processor.map(|processor| format!("-march={processor}")));
    }
    flags
}

pub(super) fn through_clang(llvm_flags: &[String]) -> impl Iterator<Item = String> {
    llvm_flags.iter().flat_map(|flag| ["-mllvm".to_owned(), flag.clone()])
}
