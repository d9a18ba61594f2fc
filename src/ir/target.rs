//! The triple and the processor that a module states. These are found without reading the module whole.

use memchr::memmem;

/// The triple of IR, or of the IR at the head of MIR.
pub fn stated_triple(text: &str) -> Option<&str> {
    outside_comments(text, "triple").find_map(|(before, after)| {
        let is_definition = before.split_whitespace().next_back() == Some("target");
        assigned_string(after).filter(|_| is_definition)
    })
}

/// The processor: in an attribute or, after LLVM 22, in the triple.
pub fn stated_processor(text: &str) -> Option<String> {
    if let Some(processor) = outside_comments(text, "\"target-cpu\"").find_map(|(_, after)| assigned_string(after)) {
        return Some(processor.to_owned());
    }
    processor_of_triple(stated_triple(text)?)
}

/// `gfx942` for `amdgpu9.42-amd-amdhsa`.
pub fn processor_of_triple(triple: &str) -> Option<String> {
    let version = triple.strip_prefix("amdgpu")?.split('-').next()?;
    version.contains('.').then(|| format!("gfx{}", version.replace('.', "")))
}

/// For each occurrence of `word` in code, what precedes it on its line, and all that follows it.
fn outside_comments<'a>(text: &'a str, word: &'static str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let mut last_line = None;
    memmem::find_iter(text.as_bytes(), word).filter_map(move |start| {
        // Only a line's first occurrence is looked at, so that a long line is scanned once.
        if last_line.is_some_and(|end| start < end) {
            return None;
        }
        last_line = Some(text[start..].find('\n').map_or(text.len(), |length| start + length));
        let before = &text[text[..start].rfind('\n').map_or(0, |newline| newline + 1)..start];
        // Every other piece between quotes is a string, in which `;` starts no comment. MIR's YAML has `#`.
        let is_comment =
            before.split('"').step_by(2).any(|code| code.contains(';')) || before.trim_start().starts_with("# ");
        (!is_comment).then(|| (before, &text[start + word.len()..]))
    })
}

/// The string of `= "string"`, unless it is empty.
fn assigned_string(text: &str) -> Option<&str> {
    let (string, _) = text.trim_start().strip_prefix('=')?.trim_start().strip_prefix('"')?.split_once('"')?;
    Some(string).filter(|string| !string.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_state_nothing_and_blanks_do_not_matter() {
        let comments = "; target triple = \"s390x-ibm-linux\"\n# \"target-cpu\"=\"z15\"\n; no target triple\n";
        assert_eq!((stated_triple(comments), stated_processor(comments)), (None, None));
        let module = format!("{comments}  target  triple=\"amdgpu9.50-amd-amdhsa\" ; later\n");
        assert_eq!(stated_triple(&module), Some("amdgpu9.50-amd-amdhsa"));
        assert_eq!(stated_processor(&module).unwrap(), "gfx950");
        let module = format!("{module}attributes #0 = {{ \"a\"=\";\" \"target-cpu\" = \"gfx90a\" }}");
        assert_eq!(stated_processor(&module).unwrap(), "gfx90a");
    }
}
