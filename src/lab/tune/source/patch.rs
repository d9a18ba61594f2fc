//! Edits of C++ source that add and remove directives, and change the meaning of nothing else.

use std::ops::Range;

/// The builtins whose statements may be removed.
const DIRECTIVES: [&str; 3] =
    ["__builtin_amdgcn_sched_group_barrier", "__builtin_amdgcn_sched_barrier", "__builtin_amdgcn_iglp_opt"];
const INDENTATION: &str = "  ";

/// One file. A refusal says, in words, what stands at the place instead.
pub struct SourceEditor<'a> {
    text: &'a str,
    line_ending: &'static str,
    edits: Vec<(Range<usize>, String)>,
}

impl<'a> SourceEditor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, line_ending: if text.contains("\r\n") { "\r\n" } else { "\n" }, edits: Vec::new() }
    }

    /// Removes the call of a directive that starts at a line and column, with its line if nothing else is on that.
    pub fn remove_directive(&mut self, line: u32, column: u32) -> Result<(), &'static str> {
        let (whole, start) = self.locate(line, column)?;
        let is_directive = DIRECTIVES.iter().any(|name| self.text[start..].starts_with(name));
        let length = is_directive.then(|| call_length(&self.text[start..])).flatten();
        let end = start + length.ok_or("its directive comes from a macro, or is part of an expression")?;
        let rest = self.text[end..].split_inclusive('\n').next().unwrap_or_default();
        let is_alone = self.text[whole.start..start].trim().is_empty() && code_of(rest).is_empty();
        self.edits.push(match self.starts_statement(start) {
            // It is all the body of an `if` or a loop, which would otherwise take the next statement.
            false => (start..end, "{}".to_owned()),
            true if is_alone => (whole.start..end + rest.len(), String::new()),
            true => (start..end, String::new()),
        });
        Ok(())
    }

    /// The line on which the statement starts that a line is part of.
    pub fn statement_start(&self, line: u32) -> Result<u32, &'static str> {
        for candidate in (1..=line).rev() {
            let (whole, _) = self.locate(candidate, 1)?;
            let code = code_of(&self.text[whole.clone()]);
            let first_word = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next();
            let starts_with = |words: &[&str]| first_word.is_some_and(|word| words.contains(&word));
            if starts_with(&["else", "while", "catch", "case", "default"]) || code.starts_with(['}', '#']) {
                break;
            }
            // It may be the head of a loop or an `if`, and lines above that would not be in its body.
            if candidate < line && (starts_with(&["do"]) || code.ends_with(')') || code.contains(';')) {
                break;
            }
            if self.starts_statement(whole.start) {
                return Ok(candidate);
            }
        }
        Err("the statement is not one of a block: put braces round it")
    }

    /// The line and column of the brace that closes the body of the loop whose last token is at a line and column.
    pub fn closing_brace(&self, line: u32, column: u32) -> Result<(u32, u32), &'static str> {
        let (_, last) = self.locate(line, column)?;
        let brace = match self.text.as_bytes()[last] {
            b'}' => Some(last),
            b')' => brace_before_while(&self.text[..=last]),
            _ => None,
        };
        let above = &self.text[..brace.ok_or("the loop's body has no braces: put braces round it")?];
        let line_start = above.rfind('\n').map_or(0, |end| end + 1);
        Ok((above.matches('\n').count() as u32 + 1, (above.len() - line_start) as u32 + 1))
    }

    /// Adds lines above one that [`Self::statement_start`] has given.
    pub fn insert_above(&mut self, line: u32, lines: &[String]) -> Result<(), &'static str> {
        let (whole, _) = self.locate(line, 1)?;
        let text = self.joined(self.indentation(&whole), lines);
        self.edits.push((whole.start..whole.start, text));
        Ok(())
    }

    /// Adds lines before what [`Self::closing_brace`] has given.
    pub fn insert_at_loop_end(&mut self, line: u32, column: u32, lines: &[String]) -> Result<(), &'static str> {
        let (whole, brace) = self.locate(line, column)?;
        let outer = self.indentation(&whole);
        let step = if outer.contains('\t') { "\t" } else { INDENTATION };
        let text = self.joined(&format!("{outer}{step}"), lines);
        self.edits.push(if self.text[whole.start..brace].trim().is_empty() {
            (whole.start..whole.start, text)
        } else {
            (brace..brace, format!("{}{text}{outer}", self.line_ending))
        });
        Ok(())
    }

    pub fn finish(mut self) -> String {
        self.edits.sort_by_key(|(range, _)| (range.start, range.end));
        let mut edited = String::new();
        let mut copied = 0;
        for (range, new) in &self.edits {
            edited += &self.text[copied..range.start.max(copied)];
            edited += new;
            copied = range.end.max(copied);
        }
        edited + &self.text[copied..]
    }

    /// A line with its ending, and a column in it. Both count from 1, and a column in bytes.
    fn locate(&self, line: u32, column: u32) -> Result<(Range<usize>, usize), &'static str> {
        let mut lines = self.text.split_inclusive('\n');
        let start: usize = lines.by_ref().take(line.saturating_sub(1) as usize).map(str::len).sum();
        let offset = column.saturating_sub(1) as usize;
        let found = lines.next().filter(|found| offset < found.len() && found.is_char_boundary(offset));
        let found = found.ok_or("the file has no such line and column")?;
        Ok((start..start + found.len(), start + offset))
    }

    /// Whether a statement that starts here is one of a block's, and so may gain or lose a neighbour.
    fn starts_statement(&self, offset: usize) -> bool {
        let mut above = self.text[..offset].lines().rev().map(code_of);
        let last = above.find(|code| !code.is_empty() && (!code.starts_with('#') || code.starts_with("#pragma")));
        last.is_some_and(|code| code.ends_with([';', '{', '}']))
    }

    fn indentation(&self, line: &Range<usize>) -> &'a str {
        let line = &self.text[line.clone()];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    fn joined(&self, indentation: &str, lines: &[String]) -> String {
        lines.iter().map(|line| format!("{indentation}{line}{}", self.line_ending)).collect()
    }
}

/// A line without its blanks and the comment at its end.
fn code_of(line: &str) -> &str {
    let code = line.split("//").next().unwrap_or_default().trim();
    match code.strip_suffix("*/") {
        Some(open) => open.rfind("/*").map_or("", |start| open[..start].trim()),
        None => code,
    }
}

/// Of the brace in a text that ends in `} while (...)`.
fn brace_before_while(text: &str) -> Option<usize> {
    let mut depth = 0;
    let opening = text.rfind(|letter| {
        depth += i32::from(letter == ')') - i32::from(letter == '(');
        depth == 0
    })?;
    Some(text[..opening].trim_end().strip_suffix("while")?.trim_end().strip_suffix('}')?.len())
}

/// Of `name(...);` at the start of a text.
fn call_length(text: &str) -> Option<usize> {
    let mut depth = 0_u32;
    for (offset, letter) in text.char_indices() {
        match letter {
            '(' => depth += 1,
            ')' if depth == 1 => {
                let rest = text[offset + 1..].trim_start().strip_prefix(';')?;
                return Some(text.len() - rest.len());
            }
            ')' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, edit: impl Fn(&mut SourceEditor) -> Result<(), &'static str>) -> Option<String> {
        let text = text.replace("FENCE", "__builtin_amdgcn_sched_barrier");
        let mut editor = SourceEditor::new(&text);
        edit(&mut editor).ok()?;
        Some(editor.finish())
    }

    #[test]
    fn a_removed_directive_leaves_its_neighbours_as_they_were() {
        let remove = |text, line, column| edited(text, |editor| editor.remove_directive(line, column));
        assert_eq!(remove("a(); // x\r\n  FENCE((0)); // y\r\nb();", 2, 3).unwrap(), "a(); // x\r\nb();");
        assert_eq!(remove("{\nFENCE(\n  0) ;\nb();", 2, 1).unwrap(), "{\nb();");
        assert_eq!(remove("a(); FENCE(0); b();", 1, 6).unwrap(), "a();  b();");
        assert_eq!(remove("if (c) /* ; */\n  FENCE(0);\nb();", 2, 3).unwrap(), "if (c) /* ; */\n  {}\nb();");
        for text in ["MACRO(0);", "FENCE(0), b();", "FENCE(0"] {
            assert_eq!(remove(text, 1, 1), None);
        }
        assert_eq!(remove("FENCE(0);", 2, 1), None);
    }

    #[test]
    fn lines_go_only_where_they_cannot_become_the_body_of_a_statement() {
        let lines = ["x();".to_owned()];
        let above = |text| edited(text, |editor| editor.insert_above(editor.statement_start(3)?, &lines));
        assert_eq!(above("{\r\na();\r\n\tb();").unwrap(), "{\r\na();\r\n\tx();\r\n\tb();");
        assert_eq!(above("{\nformat = f(1,\n  2);").unwrap(), "{\nx();\nformat = f(1,\n  2);");
        for text in ["{\nif (c)\n  b();", "{\nif (c) a();\nelse b();", "{\na(); for (;;)\nb();", "{\nLOOP(n)\nb();"] {
            assert_eq!(above(text), None, "{text}");
        }
        let at_end = |text, line, column| {
            edited(text, |editor| {
                let (line, column) = editor.closing_brace(line, column)?;
                editor.insert_at_loop_end(line, column, &lines)
            })
        };
        assert_eq!(at_end(" for (;;) {\n }\n", 2, 2).unwrap(), " for (;;) {\n   x();\n }\n");
        assert_eq!(at_end("for (;;) { a(); }", 1, 17).unwrap(), "for (;;) { a(); \n  x();\n}");
        assert_eq!(at_end("do {\n}\nwhile (f(k));", 3, 12).unwrap(), "do {\n  x();\n}\nwhile (f(k));");
        assert_eq!(at_end("for (;;) a();", 1, 12), None);
        assert_eq!(at_end("do a(); while (c);", 1, 17), None);
    }
}
