//! Random address computations, each pair of which must get the answer that `opt` gives.

use std::fmt::Write;

use indexmap::IndexSet;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::alias::may_alias;
use crate::compiler::testing::has_llvm;
use crate::mir::testing::function_with_ir;

const PRELUDE: &str = r#"target triple = "amdgcn-amd-amdhsa"
@tile = addrspace(3) global [64 x i32] poison, align 16
@small = addrspace(3) global i32 poison, align 4
@dynamic = external addrspace(3) global [0 x i8]
define amdgpu_kernel void @test(ptr addrspace(3) %lds, ptr addrspace(1) %in, ptr addrspace(1) noalias %out, i32 %x, i1 %c) {
entry:
  %id = call range(i32 0, 64) i32 @llvm.amdgcn.workitem.id.x()
  %loaded = load ptr addrspace(1), ptr addrspace(1) %in
"#;

struct RandomIr {
    random: ChaCha8Rng,
    text: String,
    integers: Vec<String>,
    pointers: Vec<(u32, String)>,
}

impl RandomIr {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.random).unwrap()
    }

    fn define(&mut self, operation: &str) -> String {
        let name = format!("%v{}", self.text.len());
        writeln!(self.text, "  {name} = {operation}").unwrap();
        name
    }

    fn integer(&mut self) -> String {
        self.integers.choose(&mut self.random).unwrap().clone()
    }

    fn pointer(&mut self, space: u32) -> String {
        let fitting: Vec<_> = self.pointers.iter().filter(|pointer| pointer.0 == space).collect();
        fitting.choose(&mut self.random).unwrap().1.clone()
    }

    fn add_integer(&mut self) {
        let operator = self.pick(&[
            "add",
            "add nuw",
            "add nsw",
            "add nuw nsw",
            "sub nsw",
            "mul",
            "mul nuw nsw",
            "shl",
            "shl nuw nsw",
            "lshr",
            "ashr",
            "and",
            "and",
            "or",
            "or disjoint",
            "xor",
            "urem",
            "udiv",
        ]);
        let right = match operator {
            _ if operator.contains("sh") => self.pick(&["1", "2", "4"]).to_owned(),
            "or disjoint" => return self.add_disjoint(),
            "add" | "and" | "or" | "xor" | "add nuw nsw" if self.random.random_bool(0.3) => self.integer(),
            _ => self.pick(&["1", "3", "4", "12", "16", "31", "64"]).to_owned(),
        };
        let left = self.integer();
        let name = self.define(&format!("{operator} i32 {left}, {right}"));
        self.integers.push(name);
    }

    fn add_disjoint(&mut self) {
        let (left, bit) = (self.integer(), self.pick(&["1", "2", "3"]));
        let shifted = self.define(&format!("shl i32 {left}, 2"));
        let name = self.define(&format!("or disjoint i32 {shifted}, {bit}"));
        self.integers.extend([shifted, name]);
    }

    fn add_pointer(&mut self) {
        let space = if self.random.random_bool(0.6) { 3 } else { 1 };
        let (ty, base, integer) = (format!("ptr addrspace({space})"), self.pointer(space), self.integer());
        let index = match self.random.random_range(0..5) {
            0 | 1 => format!("i32 {}", self.pick(&["1", "2", "8", "64", "-2"])),
            2 if space == 1 => {
                let extension = self.pick(&["zext", "zext nneg", "sext"]);
                format!("i64 {}", self.define(&format!("{extension} i32 {integer} to i64")))
            }
            _ => format!("i32 {integer}"),
        };
        let flags = self.pick(&["", "inbounds", "inbounds nuw"]);
        let operation = match self.pick(&["i8", "i16", "i32", "<3 x i32>", "[3 x i32]", "{ i8, i64 }", "select"]) {
            "select" => format!("select i1 %c, {ty} {base}, {ty} {}", self.pointer(space)),
            element if element.starts_with(['[', '{']) => {
                format!("getelementptr {flags} {element}, {ty} {base}, {index}, i32 1")
            }
            element => format!("getelementptr {flags} {element}, {ty} {base}, {index}"),
        };
        let name = self.define(&operation);
        self.pointers.push((space, name));
    }

    fn add_code(&mut self) {
        (0..6).for_each(|_| self.add_integer());
        (0..14).for_each(|_| self.add_pointer());
    }
}

fn random_function(seed: u64) -> String {
    let pointers = [(3, "@tile"), (3, "@small"), (3, "@dynamic"), (3, "%lds"), (1, "%in"), (1, "%out"), (1, "%loaded")];
    let mut generator = RandomIr {
        random: ChaCha8Rng::seed_from_u64(seed),
        text: PRELUDE.to_owned(),
        integers: vec!["%id".to_owned(), "%x".to_owned()],
        pointers: pointers.map(|(space, name)| (space, name.to_owned())).into(),
    };
    generator.add_code();
    generator.text += "  br label %loop\nloop:\n  %i = phi i32 [ 0, %entry ], [ %next, %loop ]\n";
    let mut latch = String::from("  %next = add nuw nsw i32 %i, 8\n");
    let phis = [3, 3, 1, 1].map(|space| {
        let (start, next) = (generator.pointer(space), format!("%next{}", latch.len()));
        let phi = generator.define(&format!("phi ptr addrspace({space}) [ {start}, %entry ], [ {next}, %loop ]"));
        let from = if generator.random.random_bool(0.7) { phi.clone() } else { generator.pointer(space) };
        writeln!(latch, "  {next} = getelementptr inbounds i8, ptr addrspace({space}) {from}, i32 32").unwrap();
        (space, phi)
    });
    generator.pointers.extend(phis);
    generator.integers.push("%i".to_owned());
    generator.add_code();
    for (space, pointer) in generator.pointers.clone() {
        let bits = generator.pick(&["8", "32", "64"]);
        generator.define(&format!("load i{bits}, ptr addrspace({space}) {pointer}"));
    }
    generator.text + &latch + "  br i1 %c, label %loop, label %exit\nexit:\n  ret void\n}\n"
}

/// The number of pairs that `opt` finds disjoint, and its lines that we disagree with.
fn disagreements(ir: &str) -> (usize, Vec<String>) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, ir).unwrap();
    let flags =
        ["-passes=aa-eval", "-aa-pipeline=basic-aa,amdgpu-aa", "-print-all-alias-modref-info", "-disable-output"];
    let output = std::process::Command::new("opt-22").args(flags).arg(file.path()).output().unwrap();
    let report = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{report}");
    let mut accesses = IndexSet::new();
    let pairs: Vec<_> = (report.lines())
        .filter_map(|line| {
            let (a, b) = line.split_once('\t').filter(|(verdict, _)| verdict.contains("Alias"))?.1.split_once(", ")?;
            Some((line, accesses.insert_full(store(a)?).0, accesses.insert_full(store(b)?).0))
        })
        .collect();
    let (target, function) = function_with_ir("gfx942", ir, &accesses.into_iter().collect::<String>());
    let ids: Vec<_> = function.instructions.keys().collect();
    // The order of a pair can matter, and `opt` does not say in which it asked.
    let differs =
        |line: &str, a: usize, b: usize| may_alias(&target, &function, ids[a], ids[b]) == line.contains("NoAlias");
    let wrong = pairs.iter().filter(|&&(line, a, b)| differs(line, a, b) && differs(line, b, a));
    (pairs.iter().filter(|pair| pair.0.contains("NoAlias")).count(), wrong.map(|pair| pair.0.to_owned()).collect())
}

/// A store to what `opt` prints as `i32 addrspace(3)* %p`.
fn store(location: &str) -> Option<String> {
    let (ty, name) = location.split_once("* ")?;
    let (bits, space) = ty.strip_prefix('i')?.strip_suffix(')')?.split_once(" addrspace(")?;
    let name = name.replace('%', "%ir.");
    Some(format!("FLAT_STORE_DWORD $vgpr0_vgpr1, $vgpr2, 0, 0 :: (store (s{bits}) into {name}, addrspace {space})\n"))
}

#[test]
fn random_addresses_get_the_answers_that_llvm_gives() {
    if !has_llvm() {
        return;
    }
    for seed in 0..20 {
        let ir = random_function(seed);
        let (disjoint, wrong) = disagreements(&ir);
        assert!(disjoint > 100 && wrong.is_empty(), "seed {seed}: {wrong:#?}\n{ir}");
    }
}
