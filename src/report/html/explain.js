// What `explain` adds to a run: its findings, and the order asked for over those obtained.

/** As `GroupTally` displays itself in the text reports. */
function tallyText({ asked, met, unfilled, reverted, out_of_order, undone_post_ra, spare_slots }) {
  const unmet = [
    [unfilled, "unfilled"],
    [reverted, "reverted"],
    [out_of_order, "out of order"],
    [undone_post_ra, "undone after allocation"],
  ];
  const spare = spare_slots ? ` (${spare_slots} with spare slots)` : "";
  return [
    `${met + spare_slots} of ${asked} met${spare}`,
    ...unmet.filter(([count]) => count).map((pair) => pair.join(" ")),
  ].join(", ");
}

/** Where the further copies of something in the block `own` are, given the block of each. */
function copiesText(own, blocks) {
  const place = (block) =>
    `${blocks.filter((other) => other === block).length} more in ${block === own ? "this block" : block}`;
  return [...new Set(blocks)].map(place).join(", ");
}

/** The one that the reader chose, else the first of the function on show. */
const shownFinding = () => view.finding ?? data.links?.findIndex((link) => link.position === view.function);

/** `show` goes to one of a finding's instructions. */
function findingsPanel(findings, show) {
  if (!findings.length)
    return panel(
      "No findings",
      data.explanation.regions.length ? "every directive was honoured" : "no region has a scheduling directive",
    );
  const card = (finding, index) => {
    const { identities, tried, rejected } = data.links[index];
    const line = (label, ...content) => element("p", {}, element("span.hint", {}, `${label}: `), content);
    const mention = ({ text, source, role }, at) => [
      identities[at] === null
        ? element("span.code", {}, text)
        : element(
            "button.link",
            { title: text, onclick: () => show(index, identities[at]) },
            element("span.code", {}, text),
          ),
      role,
      element("span.hint", { title: source ?? "" }, source?.split(/[\\/]/).at(-1)),
    ];
    const place = `${finding.short_name}, ${finding.block_name}${finding.loop_depth ? ", in a loop" : ""}, ${phaseName(finding.phase)}`;
    return element(
      "details.finding",
      { open: index === shownFinding() },
      element(
        "summary",
        {},
        element(finding.severity === "note" ? "span.tag" : "span.tag.bad", {}, `${finding.severity}: ${finding.cause}`),
        element("b", {}, finding.title),
        element("span.hint", {}, place),
      ),
      table([], finding.instructions.map(mention)),
      finding.copies.length > 0 && line("Copies", copiesText(finding.block_name, finding.copies)),
      finding.notes.map((note) => line("Note", note)),
      finding.help !== "" &&
        element("p", {}, element("b.good", {}, finding.is_help_untried ? "Help (untried): " : "Help: "), finding.help),
      finding.pipeline &&
        line(finding.is_whole_hot_loop ? "Pipeline" : "Replace this region's groups with", element("code", {}, finding.pipeline)),
      tried && line("Tried", tried),
      finding.alternatives.map((other) => line("Or (untried)", other)),
      rejected.map((trial) => line("Not advised", trial)),
    );
  };
  const notes = findings.filter(({ severity }) => severity === "note").length;
  const counts = [
    notes < findings.length && counted(findings.length - notes, "finding"),
    notes && counted(notes, "note"),
  ];
  return panel(
    counts.filter(Boolean).join(", "),
    "the most costly first; click an instruction to find it below, where ▼ marks the others",
    findings.map(card),
  );
}

function requestsPanel(regions) {
  const pipeline = ({ sync, asked, written, obtained }, _, all) => [
    all.length > 1 && element("p.hint", {}, `sync id ${sync}`),
    orders(
      [
        asked === null ? ["written", written] : ["asked", asked],
        ...obtained.map(({ phase, order }) => [phaseName(phase), order]),
      ],
      asked !== null,
    ),
  ];
  // Unrolled copies read alike but for their blocks, and are shown once.
  const alike = new Map();
  for (const found of regions) {
    const key = JSON.stringify([found.directives, found.causes, found.group_tally, found.is_by_compiler, found.orders]);
    alike.set(key, [...(alike.get(key) ?? []), found]);
  }
  const region = ([{ block_name, directives, causes, group_tally, is_by_compiler, orders }, ...copies]) => [
    element(
      "h3",
      {},
      block_name,
      element("span.hint", {}, directives),
      causes.length
        ? causes.map((cause) => element("span.tag.bad", {}, cause))
        : element("span.tag.good", {}, "✓ honoured"),
      data.explanation.compiler && !is_by_compiler && element("span.tag", {}, "the model's order"),
    ),
    copies.length > 0 &&
      element(
        "p",
        {},
        element("span.hint", {}, "Copies: "),
        copiesText(
          block_name,
          copies.map((copy) => copy.block_name),
        ),
      ),
    group_tally.asked > 0 && element("p", {}, element("span.hint", {}, "Groups: "), tallyText(group_tally)),
    orders.map(pipeline),
  ];
  return (
    regions.length > 0 &&
    panel(
      "Asked for and obtained",
      "only the classes that the request names; the first difference is framed",
      [...alike.values()].map(region),
    )
  );
}
