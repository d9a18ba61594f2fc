//! From a code object to text, by the user's llvm-objdump.

use std::io::Write;
use std::path::Path;

use super::process::{self, RunLimits};
use super::search::{SearchPath, none_found};
use crate::diagnostic::{Diagnostic, Result, Source, read_bytes};

const ELF: &[u8] = b"\x7fELF";
/// What `hipcc --genco` writes: a table of code objects, one for each processor.
const BUNDLE: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_BUNDLE: &[u8] = b"CCOB";

pub fn is_code_object(start: &[u8]) -> bool {
    [ELF, BUNDLE, COMPRESSED_BUNDLE].iter().any(|magic| start.starts_with(magic))
}

/// The code, then the kernel descriptors, then the metadata and the ELF header.
///
/// The tools are those beside `compiler`, else the usual ones. `processors` choose within a bundle.
pub fn disassemble(path: &Path, processors: &[String], compiler: Option<&Path>, limits: &RunLimits) -> Result<Source> {
    let name = path.display().to_string();
    let bytes = read_bytes(path)?;
    let object = if bytes.starts_with(ELF) { &bytes[..] } else { unbundle(&name, &bytes, processors)? };

    let search = SearchPath::from_environment();
    let beside_compiler = compiler.and_then(|compiler| search.beside(compiler, "llvm-objdump"));
    let objdump = beside_compiler.or_else(|| search.tools("llvm-objdump").into_iter().next());
    let objdump = objdump.ok_or_else(|| none_found("llvm-objdump"))?;
    let readelf = search.beside(&objdump, "llvm-readelf").ok_or_else(|| none_found("llvm-readelf"))?;

    // llvm-objdump takes a name, and a bundle's entry has none.
    let copy = tempfile::NamedTempFile::new().and_then(|mut file| file.write_all(object).map(|()| file));
    let copy = copy.map_err(|error| process::temporary_file_error(&error))?;
    let copy_name = copy.path().display().to_string();
    let print = |program: &Path, flags: &[&str]| {
        let arguments: Vec<&str> = flags.iter().copied().chain([copy_name.as_str()]).collect();
        let printed = process::run(program, &arguments, b"", limits).map_err(|failure| failure.explain(program, &name));
        printed.map(|printed| printed.output.replace(&copy_name, "code object"))
    };

    let header = print(&readelf, &["--file-header", "--sections"])?;
    let is_amdgpu = header.contains("EM_AMDGPU") || header.contains("AMD GPU");
    if !is_amdgpu && !header.contains("S/390") {
        return Err(Diagnostic::new(format!("`{name}` holds no AMDGPU or SystemZ code"))
            .help("`llvm-objdump --offloading` takes the code objects out of a host program"));
    }
    // A SystemZ object does not name its processor, and the default one has no vector instructions.
    let processor: &[&str] = if is_amdgpu { &[] } else { &["--mcpu=z16"] };
    let mut text = print(&objdump, &[&["--disassemble", "--line-numbers"], processor].concat())?;
    if is_amdgpu {
        if header.contains(".rodata") {
            text += &print(&objdump, &["--disassemble-all", "--section=.rodata"])?;
        }
        text += &print(&readelf, &["--notes"])?;
        // Hand-written code often names its processor in the header alone.
        text += &header;
    }
    Ok(Source::new(format!("{name} (disassembled)"), &text))
}

/// The one code object of a bundle, or the one for any of `processors`.
fn unbundle<'a>(name: &str, bytes: &'a [u8], processors: &[String]) -> Result<&'a [u8]> {
    let Some(entries) = bundle_entries(bytes) else {
        return Err(Diagnostic::new(format!("`{name}` is a compressed or damaged offload bundle"))
            .help("take its code object out with `clang-offload-bundler --unbundle`"));
    };
    let objects: Vec<(&str, &[u8])> = entries.into_iter().filter(|(id, _)| !id.starts_with("host")).collect();
    // An entry is called `hipv4-amdgcn-amd-amdhsa--gfx942:xnack-`.
    let is_wanted = |id: &str| {
        processors.is_empty() || id.split(['-', ':']).any(|part| processors.iter().any(|wanted| wanted == part))
    };
    let wanted: Vec<&[u8]> = objects.iter().filter(|(id, _)| is_wanted(id)).map(|&(_, object)| object).collect();
    match wanted[..] {
        [object] => Ok(object),
        _ => {
            let ids: Vec<&str> = objects.iter().map(|&(id, _)| id).collect();
            Err(Diagnostic::new(format!("`{name}` has code for {}", ids.join(", "))).help("choose one with --target"))
        }
    }
}

/// After the magic and a count, each entry has an offset, a size, and an id after its length.
fn bundle_entries(bytes: &[u8]) -> Option<Vec<(&str, &[u8])>> {
    fn number(table: &mut &[u8]) -> Option<usize> {
        u64::from_le_bytes(table.split_off(..8)?.try_into().ok()?).try_into().ok()
    }
    let table = &mut bytes.strip_prefix(BUNDLE)?;
    let mut entries = Vec::new();
    for _ in 0..number(table)? {
        let offset = number(table)?;
        let size = number(table)?;
        let id_length = number(table)?;
        let id = str::from_utf8(table.split_off(..id_length)?).ok()?;
        entries.push((id, bytes.get(offset..)?.get(..size)?));
    }
    Some(entries)
}
