//! The numbers that `SlotIndexes` has given a function's blocks and instructions. A dump shows them, and MIR does not.

/// The last pass before the pre-RA scheduler that every target and release has.
const PASS: &str = "rename-independent-subregs";

/// Those of one function as it reaches the pre-RA scheduler.
#[derive(Debug, PartialEq, Eq)]
pub struct SlotNumbers {
    pub function: String,
    /// In layout order: each block's start, and then its instructions other than debug instructions.
    pub numbers: Vec<u32>,
}

/// Has the compiler dump each function to its standard error.
pub fn flag() -> String {
    format!("-print-after={PASS}")
}

/// Parts a compiler's standard error into its own messages and those dumps.
pub fn separate(printed: &str) -> (String, Vec<SlotNumbers>) {
    let mut messages = String::new();
    let mut dumps = Vec::new();
    let mut lines = printed.split_inclusive('\n');
    while let Some(line) = lines.next() {
        if !(line.contains("*** IR Dump After") && line.contains(PASS)) {
            messages += line;
            continue;
        }
        let mut dump = lines.by_ref().take_while(|line| !line.starts_with("# End machine code"));
        let heading = dump.next().and_then(|line| line.strip_prefix("# Machine code for function "));
        let numbers = dump.filter_map(|line| line.split_once("B\t")?.0.parse().ok()).collect();
        if let Some((function, _properties)) = heading.and_then(|heading| heading.rsplit_once(": ")) {
            dumps.push(SlotNumbers { function: function.to_owned(), numbers });
        }
    }
    if !dumps.is_empty() {
        // An empty line follows each dump.
        messages = messages.trim_start().to_owned();
    }
    (messages, dumps)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dump_gives_its_numbers_and_is_no_message() {
        let printed = "# *** IR Dump After Rename (rename-independent-subregs) ***:\n\
            # Machine code for function kernel: NoPHIs\n\n\
            0B\tbb.0:\n\t  liveins: $vgpr0\n16B\t  %1:vgpr_32 = COPY $vgpr0\n\t  DBG_VALUE %1\n64B\t  S_ENDPGM 0\n\n\
            # End machine code for function kernel.\n\n\
            warning: something\n";
        let dump = SlotNumbers { function: "kernel".to_owned(), numbers: vec![0, 16, 64] };
        assert_eq!(separate(printed), ("warning: something\n".to_owned(), vec![dump]));
    }
}
