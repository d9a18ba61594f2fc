// Headline figures, and what became of each analysis along the phases.

const PHASES = ["kernel", "pre-ra", "reentry", "allocation", "post-ra", "waits"];

function tile(label, value, detail) {
  return element(
    "div.tile",
    {},
    element("span.hint", {}, label),
    element("strong", {}, value),
    element("small", {}, detail),
  );
}

function headline({ estimate, registers, spills, occupancy, phases, allocator }) {
  const bound = Math.max(estimate.resource_bound, estimate.recurrence_bound);
  const binding = bound === estimate.resource_bound ? estimate.binding_unit : "dependences";
  const groups = phases.findLast((phase) => phase.groups)?.groups;
  const files = ["vector", "accumulator", "scalar"].filter((file) => registers[file]);
  const spilt =
    spills.stores + spills.reloads
      ? `${counted(spills.stores, "spill")}, ${counted(spills.reloads, "reload")}`
      : "no spills";
  const allocated = { schedlab: "schedlab's allocation", llc: "llc's allocation", input: "as allocated" }[allocator];
  return element(
    "div.tiles",
    {},
    tile(
      "Cycles (estimate)",
      figure(estimate.cycles),
      `${estimate.is_loop ? "per iteration" : "in all"}, ${counted(estimate.waves, "wave")}`,
    ),
    tile("Lower bound", figure(bound), `by ${binding}; ${percent(bound / estimate.cycles)} reached`),
    estimate.matrix_use !== null && tile("Matrix unit", percent(estimate.matrix_use), "of the cycles"),
    tile(
      "Registers",
      files.map((file) => registers[file]).join(" · ") || "0",
      [files.join(" · "), spilt].filter(Boolean).join("; "),
    ),
    tile("Occupancy", counted(occupancy, "wave"), allocated),
    groups &&
      tile(
        "Groups filled",
        `${groups.filled} of ${groups.asked}`,
        groups.conflicts ? `▲ ${counted(groups.conflicts, "member")} out of order` : "none out of order",
      ),
  );
}

function reusePanel(policy, tallies, stale) {
  if (!tallies.length) return null;
  const phases = PHASES.filter((phase) => tallies.some((tally) => tally.phase === phase));
  const cell = (tally) =>
    tally && [
      tally.computed > 0 &&
        element(
          "span.event",
          { title: `work done: ${figure(tally.work_done)}` },
          `● ${figure(tally.computed)} computed`,
        ),
      tally.reused > 0 &&
        element(
          "span.event.good",
          { title: `work saved: ${figure(tally.work_saved)}` },
          `↻ ${figure(tally.reused)} reused`,
        ),
      tally.stale > 0 && element("span.event.bad", {}, `▲ ${figure(tally.stale)} stale`),
    ];
  const row = (analysis) => [
    analysis,
    ...phases.map((phase) => cell(tallies.find((tally) => tally.analysis === analysis && tally.phase === phase))),
  ];
  const analyses = [...new Set(tallies.map((tally) => tally.analysis))];
  return panel(
    "Reuse along the phases",
    `policy ${policy}, all functions`,
    table(["analysis", ...phases.map(phaseName)], analyses.map(row)),
    stale.length > 0 && staleTable(stale),
  );
}

const site = ({ function: name, region, phase }) =>
  `${name}${region ? ` bb.${region.block}` : ""}, ${phaseName(phase)}`;

function staleTable(events) {
  const row = (event) => {
    const { stale, right, writer } = event.kind.stale;
    const names = [...new Set([...Object.keys(stale), ...Object.keys(right)])].filter(
      (name) => stale[name] !== right[name],
    );
    return [
      site(event),
      event.analysis,
      site(writer),
      names.map((name) => element("div", {}, `${name}: ${stale[name] ?? "none"}, not ${right[name] ?? "none"}`)),
    ];
  };
  return table(["stale use in", "analysis", "written by", "counts that it got"], events.map(row));
}

function warnings(texts) {
  return texts.map((text) => element("p.warning", {}, element("b", {}, "Warning: "), text));
}
