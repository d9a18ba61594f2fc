use super::*;

/// Attributes are written `name=value`, without `amdgpu-`.
fn budget(target: &str, attributes: &str) -> Budget {
    let pairs = attributes.split(' ').filter_map(|pair| pair.split_once('='));
    let full_name = |name| match name {
        "size" => "amdgpu-flat-work-group-size".to_owned(),
        _ if name.contains('.') || name == "target-features" => name.to_owned(),
        _ => format!("amdgpu-{name}"),
    };
    let named = pairs.map(|(name, value)| (full_name(name), value.to_owned())).collect();
    let mut attributes = Attributes { named, ..Attributes::default() };
    attributes.lds_bytes = numbers(&attributes, "amdgpu-lds-size").first().copied().unwrap_or(0);
    Budget::new(&Target::load(target, &[]).unwrap(), &attributes)
}

/// From llc 22, for a kernel that clobbers the given registers: the occupancy before scheduling and in
/// the assembly, and the scalar, vector and accumulator registers up to which it may allocate,
/// counting those that it reserves.
#[test]
fn limits_are_those_of_llc() {
    for (target, attributes, [scalar, vector, accumulator], expected) in [
        ("gfx908", "size=1,192 waves-per-eu=8,9 lds-size=65536", [85, 65, 0], [1, 1, 102, 256, 256]),
        ("gfx908", "size=256,512 waves-per-eu=6,9 num-vgpr=100", [77, 4, 10], [9, 9, 102, 40, 40]),
        ("gfx90a", "size=1,512 waves-per-eu=6 lds-size=5000 agpr-alloc=0", [70, 4, 0], [8, 8, 102, 80, 0]),
        ("gfx90a", "waves-per-eu=6 num-vgpr=100", [77, 250, 10], [8, 1, 102, 40, 40]),
        ("gfx942", "size=100,512 lds-size=1024 agpr-alloc=0", [70, 250, 100], [8, 1, 102, 256, 0]),
        ("gfx942", "waves-per-eu=3 lds-size=13568", [98, 30, 0], [8, 7, 102, 64, 64]),
        ("gfx942", "size=100,1024 lds-size=1024 num-vgpr=40", [20, 30, 0], [8, 8, 102, 40, 40]),
        ("gfx942", "size=1,192 lds-size=1024 num-vgpr=64 agpr-alloc=30,60", [98, 130, 0], [8, 3, 102, 96, 32]),
        ("gfx950", "size=1,192 lds-size=65536 num-vgpr=100", [98, 65, 100], [2, 2, 102, 100, 100]),
        ("gfx950", "size=256,256 waves-per-eu=8 num-vgpr=200 agpr-alloc=200", [77, 100, 10], [8, 4, 74, 0, 64]),
        ("gfx950", "size=100,256 waves-per-eu=3 lds-size=5000", [70, 4, 10], [8, 8, 102, 84, 84]),
        ("gfx950", "size=64,512 agpr-alloc=0", [85, 250, 10], [8, 1, 102, 256, 0]),
        ("gfx1100", "size=100,128 waves-per-eu=4,5 lds-size=5000 num-sgpr=90", [20, 250, 0], [5, 5, 88, 256, 0]),
        ("gfx1100", "size=64,192 waves-per-eu=7 lds-size=65536 num-vgpr=100", [70, 100, 0], [3, 3, 106, 241, 0]),
        ("gfx1150", "size=256,256", [20, 65, 0], [16, 12, 106, 256, 0]),
        ("gfx1151", "size=256,256", [20, 65, 0], [16, 16, 106, 256, 0]),
        ("gfx1201", "size=64,128 waves-per-eu=5 lds-size=1024", [85, 60, 0], [16, 16, 106, 256, 0]),
        ("gfx1201", "size=100,192 waves-per-eu=8,9 lds-size=5000 num-vgpr=64", [77, 60, 0], [9, 9, 106, 145, 0]),
    ] {
        let budget = budget(target, attributes);
        let at_end = budget.final_occupancy(Usage { scalar, vector, accumulator });
        let [scalar, vector, accumulator] = [0, 1, 2].map(|file| budget.allocatable(FileId(file)));
        assert_eq!([budget.occupancy, at_end, scalar, vector, accumulator], expected, "{target} {attributes}");
    }
}

#[test]
fn a_limit_is_the_last_count_that_keeps_its_waves() {
    for target in Target::built_in_names() {
        let budget = budget(target, "");
        for waves in 1..=budget.max_waves {
            let limit = budget.vector_limit(waves);
            assert!(budget.vector_waves(limit) >= waves, "{target} {waves}");
            assert!(limit == budget.addressable_vector || budget.vector_waves(limit + 1) < waves, "{target} {waves}");
        }
    }
}

#[test]
fn wider_waves_and_smaller_compute_units_leave_fewer_registers() {
    let most = |features| budget("gfx1100", &format!("target-features={features}")).max_vector;
    assert_eq!(["+wavefrontsize32", "+wavefrontsize64", "+cumode"].map(most), [192, 192, 96]);
    assert_eq!(budget("gfx1100", "target-features=+wavefrontsize64").vector_waves(96), 8);
}

#[test]
fn reserved_registers_are_not_available() {
    let target = Target::load("gfx942", &[]).unwrap();
    let reserved = ["sgpr32", "sgpr100_sgpr101"].map(|name| target.registers.physical(name).unwrap()).into();
    let budget = Budget::new(&target, &Attributes { reserved, ..Attributes::default() });
    assert_eq!((budget.allocatable(FileId(0)), budget.available(FileId(0))), (102, 99));
}

#[test]
fn a_large_thread_block_limits_registers_on_nvidia() {
    assert_eq!(budget("sm_80", "").max_vector, 255);
    assert_eq!(budget("sm_80", "nvvm.reqntid=32,32").max_vector, 64);
    assert_eq!(budget("sm_90", "nvvm.maxnreg=96").max_vector, 96);
}

#[test]
fn absurd_attributes_still_leave_one_wave() {
    let most = Usage { scalar: u32::MAX, vector: u32::MAX, accumulator: u32::MAX };
    for target in Target::built_in_names() {
        for value in ["0", "0,0", "4294967295", "4294967295,4294967295", "9,1", "-1", "x", ","] {
            let names = ["size", "waves-per-eu", "lds-size", "num-vgpr", "num-sgpr", "agpr-alloc", "nvvm.reqntid"];
            let budget = budget(target, &names.map(|name| format!("{name}={value}")).join(" "));
            assert!((1..=budget.max_waves).contains(&budget.min_waves) && budget.occupancy >= 1, "{target} {value}");
            assert_eq!(budget.final_occupancy(most), 1);
        }
    }
}

#[test]
fn to_llvm_20_lds_does_not_bound_the_waves_to_aim_at() {
    let named = [("amdgpu-flat-work-group-size", "256,256"), ("amdgpu-lds-size", "20480")];
    let named = named.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let attributes = Attributes { named, lds_bytes: 20480, ..Attributes::default() };
    let under = |release| {
        let target = Target::load_under(crate::profile::Profile::nearest(release), "gfx1201", &[]).unwrap();
        let budget = Budget::new(&target, &attributes);
        (budget.occupancy, budget.max_waves)
    };
    assert_eq!([20, 21].map(under), [(12, 16), (12, 12)]);
}
