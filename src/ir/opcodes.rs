//! The keywords that start an instruction, by class.

pub fn is_terminator(word: &str) -> bool {
    matches!(word, "br" | "ret" | "switch" | "unreachable" | "indirectbr" | "callbr" | "invoke" | "resume")
        || matches!(word, "catchswitch" | "catchret" | "cleanupret")
}

/// Whether it has two operands that share one written type.
pub fn is_binary(word: &str) -> bool {
    matches!(word, "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "shl" | "lshr" | "ashr")
        || matches!(word, "and" | "or" | "xor" | "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "icmp" | "fcmp")
}

pub fn is_cast(word: &str) -> bool {
    matches!(word, "trunc" | "zext" | "sext" | "fptrunc" | "fpext" | "fptoui" | "fptosi" | "uitofp" | "sitofp")
        || matches!(word, "ptrtoint" | "ptrtoaddr" | "inttoptr" | "bitcast" | "addrspacecast")
}

/// Whether it may stand before `call`.
pub fn is_tail_marker(word: &str) -> bool {
    matches!(word, "tail" | "musttail" | "notail")
}

pub fn is_opcode(word: &str) -> bool {
    matches!(word, "call" | "load" | "store" | "getelementptr" | "phi" | "select" | "alloca" | "fence" | "freeze")
        || matches!(word, "extractelement" | "insertelement" | "shufflevector" | "extractvalue" | "insertvalue")
        || matches!(word, "atomicrmw" | "cmpxchg" | "fneg" | "va_arg" | "landingpad" | "catchpad" | "cleanuppad")
        || is_terminator(word)
        || is_binary(word)
        || is_cast(word)
}
