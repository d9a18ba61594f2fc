// The page of `reentry`: each function alone and after the others, and the counts that passed between them.

const VERDICTS = {
  confirmed: "the compiler confirms it",
  "not-shown": "the compiler does not show it",
  inconclusive: "the compiler is inconclusive",
};

function reentryPanels({ study, evidence, states }) {
  const { functions, findings, notes, search, reproducer, llc } = study;
  const all = [...findings, ...notes];
  const most = greatest(functions.flatMap((effect) => [effect.cycles, effect.cycles_alone]));
  const effect = ({ name, cycles, cycles_alone: alone }, index) => [
    `${index + 1}. ${shortName(name)}`,
    meter(alone / most, figure(alone)),
    meter(cycles / most, figure(cycles)),
    cycles !== alone && change(cycles / alone),
    states[index],
  ];
  const card = (finding, index) => reentryCard(finding, evidence[index], index + 1, index >= findings.length);
  return [
    element(
      "div.tiles",
      {},
      tile("Affected by another", `${study.affected.length} of ${functions.length}`, "functions"),
      tile("Findings", figure(findings.length), counted(notes.length, "note")),
      tile("Reuse policy", study.policy, study.target),
      llc && tile(`Affected in ${llc.compiler}`, figure(llc.affected.length), llc.affected.map(shortName).join(", ")),
      search &&
        tile(
          "Search",
          search.found === null ? "nothing found" : `seed ${search.found}`,
          `${counted(search.tried, "workload")} tried`,
        ),
    ),
    panel(
      "Functions",
      "in the order in which they are compiled; cycles are estimates",
      table(["function", "cycles alone", "cycles in sequence", "change", ""], functions.map(effect)),
    ),
    flowPanel(functions, findings),
    all.length > 0 &&
      panel("Findings and notes", "each with the block's final order under both sets of counts", all.map(card)),
    study.orders &&
      panel(
        "Orders of the functions",
        "estimated cycles; ▲ marks those affected",
        table(
          [],
          study.orders.tried.map((order) =>
            order.functions.map((name, index) => {
              const text = `${shortName(name)} ${figure(order.cycles[index])}`;
              return order.affected.includes(name) ? element("span.bad", {}, `▲ ${text}`) : text;
            }),
          ),
        ),
      ),
    reproducer &&
      panel(
        "Reproducer",
        `${counted(reproducer.after.functions, "function")}, ${counted(reproducer.after.instructions, "instruction")}`,
        element("pre", {}, reproducer.text),
      ),
  ];
}

/** Who wrote the counts of each finding, and who read them. */
function flowPanel(functions, findings) {
  const phases = ["pre-ra", "reentry", "post-ra"];
  const events = (name, phase) =>
    findings.map((found, index) => [
      found.writer?.function === name &&
        found.writer.phase === phase &&
        element("span.event", {}, `● writes, for finding ${index + 1}`),
      found.function === name &&
        found.phase === phase &&
        element("span.event.bad", {}, `▲ reads, in finding ${index + 1}`),
    ]);
  const rows = functions
    .filter((effect) => effect.carries_state)
    .map(({ name }) => [shortName(name), ...phases.map((phase) => events(name, phase))]);
  return (
    findings.length > 0 &&
    panel(
      "Counts along the phases",
      "time runs along each row, then down",
      table(["function", ...phases.map(phaseName)], rows),
    )
  );
}

function reentryCard(finding, { meaning, counts, right, stale }, number, isNote) {
  const { moved, writer } = finding;
  return element(
    "details.finding",
    { open: !isNote },
    element(
      "summary",
      {},
      `${number}.`,
      element(isNote ? "span.tag" : "span.tag.bad", {}, isNote && "note: ", finding.kind),
      element("b", {}, `${shortName(finding.function)} ${finding.region.block_name} ${meaning}`),
      finding.llc && element("span.tag", {}, VERDICTS[finding.llc]),
    ),
    element(
      "p",
      {},
      `${finding.analysis}, read in ${phaseName(finding.phase)}`,
      writer && `, written by ${shortName(writer.function)} ${writer.region?.block_name ?? ""}, ${phaseName(writer.phase)}`,
      `. Estimated cycles go from ${figure(finding.right_cycles)} to ${figure(finding.stale_cycles)}.`,
    ),
    table(
      ["", "right", "stale"],
      [
        ...counts.map(([name, stale, right]) => [name, figure(right), figure(stale)]),
        [
          `instruction ${moved.position} of ${moved.block_name}`,
          ...[moved.right, moved.stale].map((text) => element("code", {}, withRanges(text) ?? "the end of the block")),
        ],
      ],
    ),
    orders(
      [
        ["right", right],
        ["stale", stale],
      ],
      true,
    ),
    legend(new Set(right + stale)),
  );
}
