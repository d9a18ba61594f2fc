//! Reads and edits the text of LLVM IR, by spans.
