//! Whether a function lets a pointer out, so that another pointer may come to equal it.

use memchr::{memchr, memmem, memrchr};

use super::Index;
use super::words::{opcode, returns_its_argument};
use crate::ir::cursor::{Cursor, is_word_byte, items};

/// LLVM gives up, and assumes the worst, after this many uses.
const MOST_USES: usize = 100;

enum Use<'a> {
    Harmless,
    /// Makes another pointer to the same object.
    Derives(&'a str),
    Escapes,
}

pub fn escapes<'a>(index: &Index<'a>, body: &'a str, pointer: &'a str) -> bool {
    let mut pointers = vec![pointer];
    let (mut followed, mut uses) = (0, 0);
    while let Some(&name) = pointers.get(followed) {
        followed += 1;
        let spelling = if name.bytes().all(is_word_byte) { format!("%{name}") } else { format!("%\"{name}\"") };
        let bytes = body.as_bytes();
        let is_whole = |start: &usize| !bytes.get(start + spelling.len()).copied().is_some_and(is_word_byte);
        for start in memmem::find_iter(bytes, &spelling).filter(is_whole) {
            let before = &body[memrchr(b'\n', &bytes[..start]).map_or(0, |newline| newline + 1)..start];
            let line =
                &body[start - before.len()..memchr(b'\n', &bytes[start..]).map_or(body.len(), |length| start + length)];
            if before.trim_ascii().is_empty() || before.contains("dbg_") || before.contains("@llvm.dbg.") {
                continue;
            }
            uses += 1;
            match classify(index, line, &spelling) {
                _ if uses > MOST_USES => return true,
                Use::Escapes => return true,
                Use::Derives(derived) if !pointers.contains(&derived) => pointers.push(derived),
                _ => {}
            }
        }
    }
    false
}

fn classify<'a>(index: &Index<'a>, line: &'a str, pointer: &str) -> Use<'a> {
    let mut cursor = Cursor::new(line);
    let result = if cursor.eat("%") { cursor.name() } else { "" };
    cursor.eat("=");
    let mentions = |operand: &Cursor| operand.rest().split_ascii_whitespace().any(|word| word == pointer);
    let escapes_if = |condition: bool| if condition { Use::Escapes } else { Use::Harmless };
    match opcode(&mut cursor) {
        "getelementptr" | "bitcast" | "addrspacecast" | "phi" | "select" => Use::Derives(result),
        "icmp" | "ret" => Use::Harmless,
        "load" | "store" | "atomicrmw" | "cmpxchg" if line.contains(" volatile ") => Use::Escapes,
        "load" => Use::Harmless,
        "store" => escapes_if(items(cursor.rest()).take(1).any(|stored| mentions(&stored))),
        "atomicrmw" | "cmpxchg" => escapes_if(items(cursor.rest()).skip(1).any(|stored| mentions(&stored))),
        "call" => {
            cursor.skip_to(b"@");
            cursor.eat("@");
            let callee = cursor.name();
            if returns_its_argument(callee) {
                return Use::Derives(result);
            }
            let Some(arguments) = cursor.group() else { return Use::Escapes };
            let declared = index.definition(callee).map_or("", |callee| callee.parameters);
            let is_borrowed =
                |operand: Cursor| ["captures(none)", "nocapture"].iter().any(|mark| operand.rest().contains(mark));
            escapes_if(items(arguments).enumerate().any(|(position, argument)| {
                mentions(&argument) && !is_borrowed(argument) && !items(declared).nth(position).is_some_and(is_borrowed)
            }))
        }
        _ => Use::Escapes,
    }
}
