use std::fs;

use super::*;

fn load(files: &[(&str, &str)]) -> crate::diagnostic::Result<std::sync::Arc<Profile>> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    Profile::load(folder.path().join(files[0].0).to_str().unwrap())
}

#[test]
fn each_built_in_profile_is_valid_and_others_get_the_nearest() {
    let releases: Vec<u32> = Profile::releases().collect();
    assert!(releases.is_sorted_by(|a, b| a < b) && releases.contains(&USUAL_RELEASE));
    for &release in &releases {
        let profile = Profile::nearest(release);
        assert_eq!((profile.version, profile.release), (crate::yaml::VERSION, release));
        assert_eq!(Profile::load(&format!("{release}.1.0git")).unwrap(), profile);
    }
    assert_eq!(Profile::nearest(3).release, releases[0]);
    assert_eq!(Profile::nearest(99).release, *releases.last().unwrap());
}

#[test]
fn a_file_changes_only_what_it_names() {
    let parent = ("b.yaml", "extends: llvm-22\nscheduler: {cluster_dwords: 16, pending_queue_limit: 1}");
    let own = load(&[("a.yaml", "version: 1\nextends: b.yaml\nscheduler: {cluster_dwords: 4}"), parent]).unwrap();
    assert_eq!((own.release, own.scheduler.cluster_dwords, own.scheduler.pending_queue_limit), (22, 4, 1));
    assert_eq!(own.iglp, Profile::usual().iglp);
    assert_ne!(own.identity(), load(&[parent]).unwrap().identity());
}

#[test]
fn a_mistake_in_a_file_is_named_with_its_line() {
    for (text, line, words) in [
        ("release: 22", 1, "`extends`"),
        ("\nextends: llvm-3", 2, "no profile of LLVM 3"),
        ("extends: a.yaml", 1, "at most 16 files"),
        ("extends: 22\nversion: 2", 2, "version 2"),
        ("extends: 22\nscheduler:\n  cluster_dword: 4", 3, "cluster_dword"),
        ("extends: 22\niglp:\n  strategies: [large-gemm]", 3, "large-gemm"),
    ] {
        let error = load(&[("a.yaml", text)]).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
        assert_eq!(error.line(), Some(line), "{text}");
    }
}
