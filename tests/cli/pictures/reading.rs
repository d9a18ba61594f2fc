//! What a page says of stalls, findings and sweeps.

use serde_json::Value;

use super::assert_says;
use super::browser::{drawn, text_of};
use crate::support::{schedlab, schedlab_with};

/// A loop that uses what the iteration before it loaded, with a younger load still in flight.
const PREFETCH: &str = "
k:
.LBB0_1:
  global_load_dword v2, v[0:1], off offset:8
  s_waitcnt vmcnt(1)
  v_add_f32_e32 v5, v5, v5
  v_add_f32_e32 v4, v3, v4
  global_load_dword v3, v[0:1], off
  s_cbranch_scc1 .LBB0_1
  s_endpgm
";

#[test]
fn a_waits_panel_spells_it_and_links_to_its_load_and_its_user() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("k.s");
    std::fs::write(&path, PREFETCH).unwrap();
    let page = schedlab_with(&["run", path.to_str().unwrap(), "-t", "gfx942", "--format", "html"], "").success();
    let actions = "
        const longest = () => { kernel.pin(null); one('aside .stall .link').click(); };
        for (const [index, text] of ['global_load_dword v3', 'v_add_f32_e32 v4, v3'].entries()) {
          longest();
          all('.purpose .link')[index].click();
          check(one('aside pre').textContent.startsWith(text), `link ${index} leads to ${text}`);
        }
        longest();";
    for document in drawn(&page, actions) {
        assert_says(&text_of(&document, "aside"), &["ws_waitcnt vmcnt(1)", "on vmcnt · issued 1 iteration earlier"]);
    }
}

#[test]
fn with_two_waves_stalls_add_up_and_name_the_other_waves_copy() {
    let actions = "
        const totals = new Map(kernel.picture.stalls);
        for (const small of all('aside .stall small')) {
          const [, cycles, cause] = small.textContent.match(/^([\\d.]+) cycles?: (.*)/);
          totals.set(cause, totals.get(cause) - cycles + 0.05);
        }
        check(all('aside .stall').length > 3, 'stalls are listed');
        check([...totals.values()].every((left) => left >= 0), 'they are within the totals');
        const listed = kernel.picture.worst.filter(([id]) => id === kernel.picture.worst[0][0]);
        check(listed[0][2] >= kernel.summary.estimate.worst[0].cycles, 'the list is in the unit of the totals');

        const tracks = timelineTracks(kernel);
        const stalls = tracks.flatMap((track) => track.slices).filter((slice) => !slice.wave && slice.otherWave);
        const stall = stalls.find((slice) => slice.cause === 'matrix busy' && awaitedSlice(tracks, slice));
        const awaited = awaitedSlice(tracks, stall);
        same([awaited.wave, awaited.start + awaited.length], [1, stall.start + stall.length], 'what held the unit');
        go(stall.id);
        same(all('aside .stall .link').length, 0, 'the number of links to this wave');";
    for document in drawn(&schedlab("run km_kn_mn --waves 2 --format html").success(), actions) {
        assert_says(&text_of(&document, "aside"), &["in wave 1, not in this wave, from cycle"]);
    }
}

/// Only the second function has a finding.
const FINDING_IN_SECOND: &str = "
name: quiet
body: |
  bb.0:
    S_ENDPGM 0
...
---
name: second
body: |
  bb.0:
    %0:vgpr_32 = COPY $vgpr0
    %1:vgpr_32 = V_ADD_U32_e32 %0, %0, implicit $exec
    %2:vgpr_32 = V_ADD_U32_e32 %1, %1, implicit $exec
    %3:vgpr_32 = DS_READ_B32_gfx9 %2, 0, 0, implicit $exec :: (load (s32), addrspace 3)
    %4:vgpr_32 = DS_READ_B32_gfx9 %0, 64, 0, implicit $exec :: (load (s32), addrspace 3)
    SCHED_GROUP_BARRIER 256, 1, 0
    SCHED_GROUP_BARRIER 2, 1, 0
    SCHED_GROUP_BARRIER 256, 1, 0
    SCHED_GROUP_BARRIER 2, 1, 0
    S_ENDPGM 0, implicit %3, implicit %4
";

#[test]
fn a_page_opens_on_its_finding() {
    let page = schedlab_with(&["explain", "-", "-t", "gfx942", "--format", "html"], FINDING_IN_SECOND).success();
    for document in drawn(&page, "same([kernel.summary.name, location.hash], ['second', ''], 'the opening place')") {
        assert_says(
            &text_of(&document, "details"),
            &["warning: data-dependence", "Tried: with that pipeline in the model"],
        );
    }
}

/// In this sample, the best way to fill the groups is not the scheduler's.
#[test]
fn a_finding_and_the_panel_name_the_same_groups() {
    let actions = "
        for (const index of [0, 1]) {
          const row = all('.finding tbody tr')[index];
          const group = row.textContent.match(/is in group (\\d+)/)[1];
          row.querySelector('.link').click();
          same(one('aside p .tag').textContent, `g${group}`, 'the group in the panel');
          same(document.activeElement.tagName, 'ASIDE', 'the focus');
        }";
    drawn(&schedlab("explain samples/gemm-loop.mir --no-trial --format html").success(), actions);
}

#[test]
fn copies_of_a_region_are_shown_once() {
    let copy = |at: usize| {
        format!(
            "    %{at}:vgpr_32 = V_ADD_U32_e32 %0, %0, implicit $exec\n    \
             SCHED_GROUP_BARRIER 2, 2, 0\n    SCHED_BARRIER 0\n"
        )
    };
    let copies = copy(1) + &copy(2);
    let mir = format!(
        "name: k\nbody: |\n  bb.0:\n    %0:vgpr_32 = COPY $vgpr0\n{copies}    S_ENDPGM 0, implicit %1, implicit %2\n"
    );
    let page = schedlab_with(&["explain", "-", "--target", "gfx942", "--format", "html"], &mir).success();
    for document in drawn(&page, "same(all('h3 .tag.good').length, 1, 'the regions on show')") {
        assert_says(&text_of(&document, "details"), &["Copies: 1 more in this block"]);
    }
}

#[test]
fn a_sweep_charts_the_same_work_shows_ties_and_ranks_the_chosen_point() {
    let sweep =
        |format| schedlab(&format!("compare km_kn_mn --strategy 1 --sweep k_step=16,32 --format {format}")).success();
    assert!(sweep("text").contains("work differs between points"));
    let comparison: Value = serde_json::from_str(&sweep("json")).unwrap();
    let best = comparison["rankings"][1]["rows"][0]["figures"]["cycles"].as_f64().unwrap();
    // Each mark is found by pointing at it, which writes its line's name and figure on the canvas.
    let actions = "
        const [plot] = drawings;
        const labels = new Set();
        const write = CanvasRenderingContext2D.prototype.fillText;
        CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
          if (String(text).includes(': ')) labels.add(text);
          write.call(this, text, ...rest);
        };
        for (const x of [-8, 8])
          for (let y = 0; y < plot.height; y += 20) plot.over.onpointermove({offsetX: plot.x(1.5) + x, offsetY: y});
        const expected = data.comparison.rankings[1].rows.map(
          (row) => `${data.comparison.contenders[row.contender].label}: ${figure(row.figures.cycles / 2, 1)}`);
        same([...labels].sort(), expected.sort(), 'what twice the work is charted as');
        check(new Set(expected.map((label) => label.split(': ')[1])).size < expected.length, 'two lines are tied');
        select(all('select').at(-1), 1);
        await until(() => location.hash.endsWith('point=32'), 'the point is in the address');";
    for document in drawn(&sweep("html"), actions) {
        let unit = "The unit of work is 131,072 matrix multiply-adds: one iteration of a wave at k_step=16";
        assert_says(
            &document,
            &["cycles for the same work (estimate) against k_step", unit, &format!("<b>{best:.0}</b>")],
        );
        assert!(!document.contains("[object"));
    }
}
