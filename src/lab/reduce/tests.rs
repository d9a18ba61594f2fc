use super::{MirText, Reducible};

#[test]
fn a_tied_write_can_go_without_the_other_writes_of_its_register() {
    let first = "    %0:vgpr_32 = V_MAC_F32_e32 1, undef %1, undef %0\n";
    let tied = "    %0 = V_MAC_F32_e32 2, undef %1, %0\n";
    let text = format!("---\nname: f\nbody: |\n  bb.0:\n{first}{tied}    S_ENDPGM 0, implicit %0\n");
    let mir = MirText::read(&text);
    assert_eq!((mir.piece_count(), mir.update_count()), (1, 1));
    assert_eq!(mir.without_updates(0..1).unwrap(), text.replace(tied, ""));
}
