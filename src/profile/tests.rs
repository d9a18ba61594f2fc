use super::*;

#[test]
fn each_built_in_profile_is_valid_and_has_a_release_of_its_own() {
    assert!(!MERGED.is_empty());
    for json in MERGED {
        let profile: Profile = serde_json::from_str(json).unwrap();
        assert_eq!(profile.version, crate::yaml::VERSION);
        assert_eq!(Profile::of_release(profile.release), Some(&profile));
    }
    assert_eq!(Profile::of_release(3), None);
}
