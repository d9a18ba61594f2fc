//! Small kernels in LLVM IR, from a line of words.

/// A function with one statement for each word. Statements count from 0, and every value is returned.
///
/// | Word | Statement |
/// |---|---|
/// | `R`, `r`, `L` | a wide LDS read, a narrow one, a global load |
/// | `W`, `U` | an LDS write that no read overlaps, and one that any may |
/// | `M`, `M3` | the next MFMA of one chain, and one that reads statement 3 |
/// | `v`, `v3`, `T`, `a` | a multiply, one that reads statement 3, an exp, inline assembly |
/// | `g8,2,0`, `b1`, `i0` | `sched_group_barrier`, `sched_barrier` and `iglp_opt` with these operands |
/// | `B`, `P`, `k3` | a workgroup fence, `s_setprio`, and volatile assembly that reads statement 3 |
/// | `E` | an if and an else, between which llc puts a block that it later drops |
/// | `sink3` | a store of statement 3 in a branch of its own, as that value's only use |
pub fn kernel(name: &str, words: &str) -> String {
    const WIDE: &str = "<4 x float>";
    let (mut body, mut chain) = (String::new(), "%c".to_owned());
    let mut results: Vec<(&str, String)> = Vec::new();
    for (at, word) in words.split_whitespace().enumerate() {
        let (kind, rest) = word.split_at(if word.starts_with("sink") { 4 } else { 1 });
        let operand = if rest.is_empty() { "%a".to_owned() } else { format!("%s{rest}") };
        let call = |name: &str| format!("call void @llvm.amdgcn.{name}(i32 {})", rest.replace(',', ", i32 "));
        let pointer = |base: &str, space: u32| {
            let pointer = format!("ptr addrspace({space})");
            (
                format!("%p{at} = getelementptr inbounds i8, {pointer} {base}, i32 {}", at * 64),
                format!("{pointer} %p{at}"),
            )
        };
        let first = format!("%s{at} = extractelement {WIDE} %w{at}, i32 0");
        let load = |(address, pointer)| format!("{address}\n%w{at} = load {WIDE}, {pointer}, align 16\n{first}");
        let store = |(address, pointer)| format!("{address}\nstore {WIDE} %d, {pointer}, align 16");
        body += &match kind {
            "R" => load(pointer("%lds", 3)),
            "L" => load(pointer("%memory", 1)),
            "r" => [pointer("%lds", 3)]
                .map(|(address, pointer)| format!("{address}\n%s{at} = load float, {pointer}"))
                .concat(),
            "W" => store(pointer("%apart", 3)),
            "U" => store(pointer("%any", 3)),
            "M" => {
                let sum = std::mem::replace(&mut chain, format!("%w{at}"));
                let operands = format!("float {operand}, float %b, {WIDE} {sum}, i32 0, i32 0, i32 0");
                format!("%w{at} = call {WIDE} @llvm.amdgcn.mfma.f32.16x16x4f32({operands})\n{first}")
            }
            "v" => format!("%s{at} = fmul float {operand}, {}.0", at + 5),
            "T" => format!("%s{at} = call float @llvm.amdgcn.exp2.f32(float {operand})"),
            "a" => format!("%s{at} = call float asm \"v_add_f32 $0, {at}, $1\", \"=v,v\"(float %a)"),
            "g" => call("sched.group.barrier"),
            "b" => call("sched.barrier"),
            "i" => call("iglp.opt"),
            "B" => "fence syncscope(\"workgroup\") acq_rel".to_owned(),
            "P" => "call void @llvm.amdgcn.s.setprio(i16 1)".to_owned(),
            "k" => format!("call void asm sideeffect \"\", \"v\"(float {operand})"),
            "E" => format!(
                "br i1 %flag, label %if{at}, label %else{at}\nif{at}:\ncall void @llvm.amdgcn.s.sleep(i32 1)\nbr label %on{at}\n\
                 else{at}:\ncall void @llvm.amdgcn.s.sleep(i32 2)\nbr label %on{at}\non{at}:"
            ),
            "sink" => {
                results.retain(|(_, value)| *value != operand);
                let store = format!("store float {operand}, ptr addrspace(3) %apart");
                format!("br i1 %flag, label %use{at}, label %on{at}\nuse{at}:\n{store}\nbr label %on{at}\non{at}:")
            }
            _ => panic!("no statement is called `{word}`"),
        };
        body += "\n";
        match kind {
            "R" | "L" => results.push((WIDE, format!("%w{at}"))),
            "r" | "v" | "T" | "a" => results.push(("float", format!("%s{at}"))),
            _ => {}
        }
    }
    results.push((WIDE, chain));
    let all = format!("{{ {} }}", results.iter().map(|(kind, _)| *kind).collect::<Vec<_>>().join(", "));
    let mut whole = "poison".to_owned();
    for (at, (kind, value)) in results.iter().enumerate() {
        body += &format!("%r{at} = insertvalue {all} {whole}, {kind} {value}, {at}\n");
        whole = format!("%r{at}");
    }
    let pointers = "ptr addrspace(3) %lds, ptr addrspace(3) noalias %apart, ptr addrspace(3) %any, ptr addrspace(1) noalias %memory";
    let values = format!("float %a, float %b, {WIDE} %c, {WIDE} %d, i1 inreg %flag");
    format!("define {all} @{name}({pointers}, {values}) {{\n{body}ret {all} {whole}\n}}\n")
}
