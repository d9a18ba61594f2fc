use super::*;

/// On gfx942, for a kernel of up to 256 lanes with 1 KiB of static LDS.
fn occupancy(lds_bytes: Option<u32>, workgroup_waves: Option<u32>, compilers: u32) -> Result<u32> {
    let named = [("amdgpu-flat-work-group-size".to_owned(), "1,256".to_owned())].into();
    let attributes = Attributes { named, lds_bytes: 1024, ..Attributes::default() };
    Launch { lds_bytes, workgroup_waves }.occupancy(&Target::load("gfx942", &[]).unwrap(), &attributes, compilers)
}

#[test]
fn the_launchs_lds_adds_to_the_kernels() {
    assert_eq!(occupancy(None, None, 5), Ok(5));
    assert_eq!(occupancy(Some(15 * 1024), None, 5), Ok(4));
    assert_eq!(occupancy(Some(16 * 1024), None, 5), Ok(3));
}

#[test]
fn only_whole_workgroups_are_resident() {
    assert_eq!(occupancy(None, Some(8), 3), Ok(2));
    assert_eq!(occupancy(Some(63 * 1024), Some(1), 3), Ok(1));
}

#[test]
fn a_launch_that_cannot_start_is_refused() {
    for (lds_bytes, waves) in [(64 * 1024, 4), (u32::MAX, 4), (0, 0), (0, 17), (0, 16)] {
        assert!(occupancy(Some(lds_bytes), Some(waves), 3).is_err(), "{lds_bytes} {waves}");
    }
}
