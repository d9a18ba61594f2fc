//! Input past a limit has an error kind of its own.

use schedlab::{ErrorKind, Input, Opening, Options, Strategy};

fn kind_of(name: &str, text: &str) -> ErrorKind {
    let input = Input::from_text(name, text, &Opening::default());
    input.and_then(|input| schedlab::run(&input, &Options::default())).unwrap_err().kind()
}

fn workload(body: &str) -> String {
    format!("{{version: 1, functions: [{{name: f, parameters: {{a: global}}, body: [t = thread, {body}]}}]}}")
}

#[test]
fn each_limit_gives_the_kind_limit() {
    let region = "    $vgpr0 = V_MOV_B32_e32 0, implicit $exec\n".repeat(30_001);
    let cases = [
        ("deep.yaml", format!("{}{}", "[".repeat(100), "]".repeat(100))),
        ("name.yaml", workload(&format!("{} = thread", "x".repeat(300)))),
        ("repeat.yaml", workload("{repeat 1000: [{repeat 1000: ['t = add t, 1']}]}")),
        ("address.yaml", workload(&format!("'x = load a[{}1{}]'", "(".repeat(40), ")".repeat(40)))),
        ("region.mir", format!("# RUN: llc -mcpu=gfx942\n---\nname: f\nbody: |\n  bb.0:\n{region}")),
    ];
    for (name, text) in cases {
        assert_eq!(kind_of(name, &text), ErrorKind::Limit, "{name}");
    }
    assert_eq!(Strategy::parse_line("20000*(valu:1)").unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(kind_of("typo.yaml", &workload("t = adf t, 1")), ErrorKind::Input);
}
