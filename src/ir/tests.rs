use super::*;

const KERNEL: &str = r#"; ModuleID = 'k'
target triple = "amdgpu9.42-amd-amdhsa"
%pair = type { i32, float }
@lds = internal addrspace(3) global [64 x %pair] undef, align 16

define amdgpu_kernel void @"k\C3\A9"(ptr addrspace(1) noalias align 16 %0, i32 range(i32 0, 9) %1) #0 !dbg !3 {
  %3 = tail call noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x(), !dbg !3
  br label %"the loop"

"the loop":                                       ; preds = %"the loop", %2 }
  %i = phi i32 [ 0, %2 ], [ %next, %"the loop" ]
  %p = getelementptr inbounds nuw %pair, ptr addrspace(1) %0, i32 %i, i32 1
  %x = load float, ptr addrspace(1) %p, align 4, !tbaa !1
  %y = fmul contract float %x, f0x3FB8AA3B
  %old = atomicrmw volatile add ptr addrspace(1) %0, i32 1 syncscope("agent") monotonic, align 4
  store float %y, ptr addrspace(3) getelementptr inbounds (i8, ptr addrspace(3) @lds, i32 4), align 4
    #dbg_value(i32 %i, !1, !DIExpression(), !3)
  call void asm sideeffect "s_nop 0 ; }\0A", "~{memory}"()
  tail call void @llvm.amdgcn.sched.group.barrier(i32 8, i32 2, i32 0)
  %next = add nuw nsw i32 %i, 1
  %wide = zext nneg i32 %next to i64
  %done = icmp samesign ult i32 %next, 64
  br i1 %done, label %"the loop", label %4, !prof !2

4:
  switch i32 %1, label %5 [
    i32 0, label %4
  ]
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x() #0
attributes #0 = { noinline optnone memory(argmem: read) "target-cpu"="gfx942" "uniform" }
!llvm.ident = !{!0}
!0 = !{!"clang version 23"}
!1 = !{}
!2 = !{!"branch_weights", i32 63, i32 1}
!3 = distinct !DISubprogram(name: "k", line: 7)
"#;

/// The same module, spelled in other ways. Strings and labels keep their blanks.
fn spellings() -> Vec<String> {
    let with_gaps = |gap: &str| {
        let line = |line: &str| {
            let code = line.split("  ; preds").next().unwrap().trim();
            let pieces = code.split('"').enumerate();
            let pieces = pieces.map(|(at, piece)| if at % 2 == 0 { piece.replace(' ', gap) } else { piece.to_owned() });
            pieces.collect::<Vec<_>>().join("\"") + "\n"
        };
        KERNEL.lines().skip(1).map(line).collect::<String>()
    };
    let indented = KERNEL.lines().map(|line| format!("  {line}\n")).collect();
    vec![
        KERNEL.to_owned(),
        KERNEL.replace('\n', "\r\n"),
        indented,
        with_gaps("\n"),
        with_gaps(" ; call \" ( }\n\t"),
        with_gaps(" /* br \" ) } */ "),
    ]
}

fn check_body(module: &IrModule, body: &IrBody) {
    let labels: Vec<&str> = body.blocks.iter().map(|block| &*block.label).collect();
    assert_eq!(labels, ["2", "the loop", "4", "5"]);
    let code = body.instructions_of(&body.blocks[1]);
    let opcodes: Vec<&str> = code.iter().map(|instruction| instruction.opcode).collect();
    let wanted = "phi getelementptr load fmul atomicrmw store #dbg_value call call add zext icmp br";
    assert_eq!(opcodes.join(" "), wanted);
    let values = |at: usize| code[at].operands().map(|operand| operand.value).collect::<Vec<_>>();
    let incoming: Vec<_> = code[0].incoming().map(|(value, label)| (value.value, label)).collect();
    assert_eq!(incoming, [("0", "2"), ("%next", "the loop")]);
    assert_eq!(values(1), ["", "%0", "%i", "1"]);
    assert!(code[1].has_keyword("inbounds") && !code[1].has_keyword("nusw"));
    assert_eq!(code[2].operands().nth(1).unwrap().address_space(), Some(1));
    assert_eq!((code[2].trailing_number("align"), code[2].attachment("tbaa")), (Some(4), Some("!1")));
    assert_eq!(values(3), ["%x", "f0x3FB8AA3B"]);
    assert_eq!(values(4), ["%0", "1"]);
    let address = IrInstruction::from_constant(values(5)[1]).unwrap();
    assert_eq!(address.operands().nth(1).unwrap().global(), Some("lds"));
    assert!(address.has_keyword("inbounds"));
    assert!(code[6].is_debug());
    assert!(code[7].text.contains("s_nop 0 ; }") && code[7].callee().is_none());
    assert_eq!(code[8].callee().unwrap(), "llvm.amdgcn.sched.group.barrier");
    assert_eq!(code[8].arguments().map(|argument| argument.integer().unwrap()).collect::<Vec<_>>(), [8, 2, 0]);
    assert_eq!((code[9].result, code[9].operands().nth(1).unwrap().ty), (Some("next"), "i32"));
    assert_eq!((values(10), code[10].cast_type()), (vec!["%next"], Some("i64")));
    assert_eq!(code[11].predicate(), Some("ult"));
    assert_eq!(code[12].successors(), ["the loop", "4"]);
    let weights = module.node(code[12].attachment("prof").unwrap()).unwrap();
    assert_eq!(weights.integers().collect::<Vec<_>>(), [63, 1]);
    assert_eq!(body.terminator(&body.blocks[2]).unwrap().successors(), ["5", "4"]);
}

#[test]
fn every_spelling_reads_the_same() {
    for text in spellings() {
        println!("{text}");
        let module = IrModule::parse(&text);
        assert_eq!(module.entities.len(), 11);
        assert_eq!(module.triple(), Some("amdgpu9.42-amd-amdhsa"));
        assert_eq!(module.named_node("llvm.ident").flat_map(MdNode::strings).collect::<Vec<_>>(), ["clang version 23"]);
        let function = module.function("ké").unwrap();
        assert!(function.is_kernel() && module.has_attribute(function, "optnone"));
        let attributes = module.string_attributes(function);
        assert_eq!((attributes.len(), attributes["target-cpu"].as_str()), (2, "gfx942"));
        let subprogram = module.node(function.attachments().next().unwrap().node).unwrap();
        assert_eq!(subprogram.field("line").unwrap().number(), Some(7));
        check_body(&module, &function.body());
        check_body(&module, &function.printed_body());
    }
}

#[test]
fn a_function_may_stand_on_one_line() {
    let text = "define i32 @f(i32) { add i32 %0, 1 br label %3 %a = add i32 %2, 1 call void @g() ret i32 %a } declare void @g()";
    let module = IrModule::parse(text);
    let body = module.functions[0].body();
    let blocks: Vec<_> = body.blocks.iter().map(|block| (&*block.label, block.instructions.len())).collect();
    assert_eq!(blocks, [("1", 2), ("3", 3)]);
    assert!(!module.function("g").unwrap().is_definition());
}

#[test]
fn edits_keep_all_else() {
    let text = "define void @f() {\r\nb: call void @g(\r\n  i32 0), !dbg !1\r\n\tfence release ; why\r\n\tret void, !dbg !1\r\n}\r\n";
    let module = IrModule::parse(text);
    let code = module.functions[0].body().instructions;
    let mut editor = IrEditor::new(text);
    editor.append("declare void @h()");
    editor.remove(code[2].attachments().next().unwrap().text);
    editor.remove(code[1].text);
    editor.insert_before(code[1].text, "call void @h()");
    editor.replace(code[0].arguments().next().unwrap().value, "1");
    let wanted =
        "define void @f() {\r\nb: call void @g(\r\n  i32 1), !dbg !1\r\n\tcall void @h()\r\n\tret void\r\n}\r\n";
    assert_eq!(editor.finish(), format!("{wanted}\r\ndeclare void @h()\r\n"));
    assert_eq!(LineIndex::new(text).line(code[1].text), 4);
}

#[test]
fn an_attribute_is_set_for_one_function_only() {
    let text = "define void @f() #0 !dbg !1 { ret void }\n\
                define void @g() #0 { ret void }\n\
                define void @h() local_unnamed_addr align 4 { ret void }\n\
                define void @i(){ ret void }\n\
                attributes #0 = { \"waves\"=\"1\" }\n";
    let module = IrModule::parse(text);
    let mut editor = IrEditor::new(text);
    for name in ["f", "h", "i"] {
        editor.set_string_attribute(&module, module.function(name).unwrap(), "waves", &format!("\"{name}"));
    }
    let edited = editor.finish();
    for header in ["@f() #0 #1 !dbg", "@h() local_unnamed_addr #2 align 4 {", "@i() #3{"] {
        assert!(edited.contains(header), "{edited}");
    }
    let module = IrModule::parse(&edited);
    let waves = module.definitions().map(|function| module.string_attributes(function)["waves"].clone());
    assert_eq!(waves.collect::<Vec<_>>(), ["\"f", "1", "\"h", "\"i"]);
}

#[test]
fn references_are_not_found_in_strings_or_comments() {
    let found: Vec<_> = references("call @\"a b\"(%x.1, !\"%y\", c\"@z\") #0 ; %w\n!1").map(|found| found.1).collect();
    assert_eq!(found, ["a b", "x.1", "0", "1"]);
}

#[test]
fn cut_text_is_read_as_far_as_it_goes() {
    let text = KERNEL.replace("the loop", "thé loop");
    for (end, _) in text.char_indices() {
        for part in [&text[..end], &text[end..]] {
            let module = IrModule::parse(part);
            for instruction in module.functions.iter().flat_map(|function| function.body().instructions) {
                let values = instruction.operands().chain(instruction.arguments());
                let values = values.chain(instruction.incoming().map(|pair| pair.0)).map(|operand| operand.value);
                let mut slices = values.chain(instruction.attachments().map(|found| found.text));
                assert!(slices.all(|slice| instruction.text.contains(slice)));
            }
        }
    }
}
