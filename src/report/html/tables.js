// Headline figures, the tables of functions, loops and assembly, and what became of each analysis along the phases.

const PHASES = ["kernel", "pre-ra", "reentry", "allocation", "post-ra", "waits"];

const UNMET = {
  unfilled: "unfilled",
  reverted: "reverted",
  out_of_order: "out of order",
  undone_post_ra: "undone after allocation",
};

const LOOP_CHOICES = {
  requested: "was asked for",
  "only-loop": "is the only one before the compiler's last passes",
  "only-matrix-loop": "is the only one with matrix instructions",
  frequency: "does the most work, by trip counts and branch weights",
  guess: "is a guess, as trip counts are not known; --loop picks another",
  traced: "took more of the traced time than any other",
};

function tile(label, value, detail) {
  return element(
    "div.tile",
    {},
    element("span.hint", {}, label),
    element("strong", {}, value),
    element("small", {}, detail),
  );
}

function headline(summary) {
  const { estimate, registers, spills, occupancy, allocator, group_tally: groups } = summary;
  const bound = Math.max(estimate.resource_bound, estimate.recurrence_bound);
  const binding = bound === estimate.resource_bound ? estimate.binding_unit : "dependences";
  const files = ["vector", "accumulator", "scalar"].filter((file) => registers[file]);
  const spilt =
    spills.stores + spills.reloads
      ? `${counted(spills.stores, "spill")}, ${counted(spills.reloads, "reload")}`
      : "no spills";
  const allocated = { schedlab: "schedlab's allocation", llc: "the compiler's allocation", input: "as allocated" };
  const lds = summary.lds_bytes > 0 ? `; ${figure(summary.lds_bytes)} bytes of LDS` : "";
  const otherWaves = (label, { waves, cycles, matrix_use: share }) =>
    waves !== estimate.waves &&
    tile(label, figure(cycles), `${counted(waves, "wave")}${share === null ? "" : `; matrix unit ${percent(share)}`}`);
  const unmet = Object.entries(UNMET).filter(([status]) => groups[status] > 0);
  return element(
    "div.tiles",
    {},
    tile(
      "Cycles (estimate)",
      figure(estimate.cycles),
      `${estimate.is_loop ? "per iteration" : "in all"}, ${counted(estimate.waves, "wave")}`,
    ),
    summary.at_occupancy.waves > 1 && otherWaves("Alone (estimate)", summary.one_wave),
    otherWaves("At occupancy (estimate)", summary.at_occupancy),
    tile("Lower bound", figure(bound), `by ${binding}; ${percent(bound / estimate.cycles)} reached`),
    estimate.matrix_use !== null && tile("Matrix unit", percent(estimate.matrix_use), "of the cycles"),
    tile(
      "Registers",
      files.map((file) => registers[file]).join(" · ") || "0",
      [files.join(" · "), spilt].filter(Boolean).join("; "),
    ),
    tile("Occupancy", counted(occupancy, "wave"), allocated[allocator] + lds),
    groups.asked > 0 &&
      tile(
        "Groups met",
        `${groups.met + groups.spare_slots} of ${groups.asked}`,
        unmet.map(([status, words]) => `${groups[status]} ${words}`).join(", ") ||
          (groups.spare_slots ? `${groups.spare_slots} with spare slots` : "in the final order"),
      ),
  );
}

/** Says so where a compiler was at hand and the page does not show its code. */
function provenance({ compiler }, summary) {
  if (!compiler || summary.is_by_compiler) return null;
  return element("p.warning", {}, `${compiler} selected the instructions; their order and registers are the model's.`);
}

function topFinding({ top_finding: finding }) {
  if (!finding) return null;
  const heading = element("b", {}, `${finding.severity}[${finding.cause}] in ${finding.short_name}: `);
  return element("p.warning", {}, heading, `${finding.title}. `, element("code", {}, "schedlab diagnose"), " tries cures.");
}

const hotLoop = ({ loops }) => loops.find((loop) => loop.chosen);

/** One row for each kernel. The menu in the header has the other functions too. */
function functionsPanel(functions, show) {
  const hasKernels = functions.some((summary) => summary.is_kernel);
  const row = ([index, summary]) => [
    element(
      "button.link",
      { onclick: () => show(index), title: summary.name },
      element(index === view.function ? "b" : "span", {}, summary.short_name),
    ),
    hotLoop(summary)?.block_name ?? "none",
    sourceText(hotLoop(summary)?.source),
    figure(summary.estimate.instructions),
    figure(summary.registers.vector + summary.registers.accumulator),
    figure(summary.spills.stores),
    figure(summary.occupancy),
    figure(summary.cycles),
    figure(summary.at_occupancy.cycles),
  ];
  const rows = [...functions.entries()].filter(([, summary]) => summary.is_kernel || !hasKernels).map(row);
  const headings = ["name", "hot loop", "source", "instructions", "vector registers", "spills", "occupancy"];
  return (
    rows.length > 1 &&
    panel(
      hasKernels ? "Kernels" : "Functions",
      "cycles are estimates; click a name to see it",
      table([...headings, "cycles", "at occupancy"], rows),
    )
  );
}

function loopsPanel(summary) {
  const hot = hotLoop(summary);
  if (!hot) return null;
  const trips = ({ kind, count }) => `${{ "at-most": "at most ", expected: "about " }[kind] ?? ""}${figure(count)}`;
  const row = (loop) => [
    loop === hot ? element("b", {}, `${loop.number} (hot)`) : String(loop.number),
    loop.block_name,
    sourceText(loop.source),
    String(loop.depth),
    figure(loop.instructions),
    figure(loop.matrix_instructions),
    loop.trips ? trips(loop.trips) : "unknown",
  ];
  return panel(
    "Loops",
    summary.loops.length > 1 ? `loop ${hot.number} ${LOOP_CHOICES[hot.chosen]}` : "",
    table(["loop", "header", "source", "depth", "instructions", "matrix", "trips"], summary.loops.map(row)),
  );
}

function assemblyPanel({ listing, estimate }) {
  const row = ({ text, line, clock, stall, source, block_name: block }, index) => [
    block !== listing[index - 1]?.block_name && block,
    line,
    figure(clock),
    element("code", {}, text),
    stall && [figure(stall.cycles * estimate.clocks_per_cycle, 2), spaced(stall.cause), stall.resource ?? ""].join(" "),
    sourceText(source),
  ];
  const line = listing.some((entry) => entry.line) && "line";
  return panel(
    "Listing (estimate)",
    "one wave in a steady iteration",
    table(["block", line, "clock", "instruction", "stall in clocks", "source"], listing.map(row)),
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

/** Of a block by its number in the function as it came in. */
function blockName(symbol, number) {
  const picture = data.pictures?.[data.report.functions.findIndex(({ name }) => name === symbol)];
  return picture?.columns[0].blocks.find((block) => block.number === number)?.name ?? `bb.${number}`;
}

const site = ({ function: name, region, phase }) =>
  `${shortName(name)}${region ? ` ${blockName(name, region.block)}` : ""}, ${phaseName(phase)}`;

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
