//! Pairs vector instructions that `GCNCreateVOPD` can later issue as one.

use super::load_overlap::LoadOverlap;
use super::macro_fusion::{fuse_pair, is_second_of_pair};
use super::vopd_component::VopdComponent;
use crate::dag::{DagEditor, NodeId};
use crate::program::{Function, InstId};
use crate::target::Target;

/// An instruction as half of a VOPD, and as half of a VOPD3.
struct VopdCandidate<'a> {
    node: NodeId,
    encodings: [Option<VopdComponent<'a>>; 2],
}

/// Fuses each instruction with the first later one that can be its other half.
///
/// Models `VOPDPairingMutation` (GCNVOPDUtils.cpp).
pub fn pair_vopd(editor: &mut DagEditor<'_>, target: &Target, function: &Function) {
    let candidate = |(node, id): (NodeId, InstId)| {
        let encodings = [VopdComponent::short(target, &function[id]), VopdComponent::long(target, &function[id])];
        encodings.iter().any(Option::is_some).then_some(VopdCandidate { node, encodings })
    };
    let candidates: Vec<VopdCandidate<'_>> = editor.dag.instructions().filter_map(candidate).collect();
    let profile = &target.profile.scheduler;
    let mut loads = LoadOverlap::new(function);
    for (position, first) in candidates.iter().enumerate() {
        if is_second_of_pair(editor.dag, first.node) {
            continue;
        }
        let fed = if profile.dual_issue_keeps_loads_apart { loads.fed_by(editor.dag, first.node) } else { Vec::new() };
        for second in &candidates[position + 1..] {
            let mut encodings = first.encodings.iter().zip(&second.encodings);
            if encodings.any(|halves| matches!(halves, (Some(first), Some(second)) if first.pairs_with(target, second)))
                && !is_second_of_pair(editor.dag, second.node)
                && !loads.would_wait(editor.dag, &fed, second.node)
                && fuse_pair(editor, first.node, second.node)
            {
                break;
            }
        }
    }
}
