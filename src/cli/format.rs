//! One rule for the form of every output: `--format`, else the extension of `-o`, else the command's own.

use std::path::Path;

use clap::ValueEnum;

use crate::diagnostic::{Diagnostic, Result};

/// Extensions, and what the commands that write such a file call its format.
const EXTENSIONS: [(&[&str], &[&str]); 11] = [
    (&["json"], &["json"]),
    (&["html", "htm"], &["html"]),
    (&["csv"], &["csv"]),
    (&["dot", "gv"], &["dot"]),
    (&["yaml", "yml"], &["yaml", "strategy"]),
    (&["ll", "llir"], &["llvm-ir", "ir"]),
    (&["mir"], &["mir"]),
    (&["hip", "cpp", "cc", "cu", "h", "hpp", "inc"], &["hip"]),
    (&["py"], &["flydsl"]),
    (&["patch", "diff"], &["patch"]),
    (&["s", "asm", "amdgcn", "bc", "o", "co", "hsaco"], &[]),
];

/// An extension that names a format which the command does not write is refused, as the file would mislead.
pub fn choose<F: ValueEnum>(asked: Option<F>, output: Option<&Path>, usual: F, flag: &str) -> Result<F> {
    if let Some(asked) = asked {
        return Ok(asked);
    }
    let Some((path, extension)) = output.and_then(|path| Some((path, path.extension()?.to_ascii_lowercase()))) else {
        return Ok(usual);
    };
    // Plain text is fair Markdown too.
    if extension == "md" {
        return Ok(F::from_str("markdown", false).unwrap_or(usual));
    }
    let Some((_, names)) = EXTENSIONS.iter().find(|(known, _)| known.iter().any(|known| extension == *known)) else {
        return Ok(usual);
    };
    names.iter().find_map(|name| F::from_str(name, false).ok()).ok_or_else(|| {
        let formats = F::value_variants().iter().filter_map(F::to_possible_value);
        let formats: Vec<String> = formats.map(|format| format.get_name().to_owned()).collect();
        Diagnostic::new(format!("this command writes no .{} file, such as `{}`", extension.display(), path.display()))
            .help(format!("give -o another extension, or choose with {flag}: {}", formats.join(", ")))
    })
}
