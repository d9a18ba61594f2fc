// Two versions of a kernel, side by side.

const ROW_MARKS = { same: "", changed: "~", removed: "−", added: "+" };
/** The unchanged rows that stand above and below each change. */
const DIFF_CONTEXT = 2;

function versionLabel({ input, target, compiler, flags }) {
  return `${input} (${[target, compiler, ...flags].filter(Boolean).join(", ")})`;
}

/** Rows of [label, old, new]. Those that are zero in both are left out. */
function changesTable(heading, rows) {
  const line = ([label, before, after]) => {
    const difference = Math.round(after) - Math.round(before);
    return [label, figure(before), figure(after), difference !== 0 && `${difference > 0 ? "+" : ""}${figure(difference)}`];
  };
  const shown = rows.filter(([, before, after]) => Math.round(before) || Math.round(after));
  return shown.length > 0 && table([heading, "old", "new", "change"], shown.map(line));
}

function figuresPanel({ before, after }) {
  const both = (label, read) => [label, read(before), read(after)];
  const cause = (stall) => spaced([stall.cause, stall.resource].filter(Boolean).join(" "));
  const causes = new Set([...before.stalls, ...after.stalls].map(cause));
  const lost = (name) => (version) => version.stalls.find((stall) => cause(stall) === name)?.cycles ?? 0;
  const classes = new Set([...Object.keys(before.mix), ...Object.keys(after.mix)]);
  const resources = [
    both("occupancy", (version) => version.occupancy),
    ...["vector", "accumulator", "scalar"].map((file) => both(`${file} registers`, ({ registers }) => registers[file])),
    both("spills and reloads", ({ spills }) => spills.stores + spills.reloads),
    both("of those, in the loop", ({ spills }) => spills.hot_stores + spills.hot_reloads),
    both("bytes of LDS", (version) => version.lds_bytes),
  ];
  const stalls = [...causes].map((name) => both(name, lost(name)));
  const mix = [...classes].map((name) => both(name, (version) => version.mix[name] ?? 0));
  const tables = [
    changesTable("resources", resources),
    changesTable("stall cycles (estimate)", stalls),
    changesTable("instructions", mix),
  ];
  return panel("Figures", conditionsText(after.conditions), element("div.columns", {}, tables));
}

function alignedPanel({ before, after, rows }) {
  const side = ({ listing, clocks_per_cycle: clocks }, position) => {
    const entry = listing[position ?? -1];
    if (!entry) return ["", "", ""];
    const code = element("code", { title: sourceText(entry.source) ?? "" }, entry.text);
    return [figure(entry.clock), code, entry.stall && figure(entry.stall.cycles * clocks)];
  };
  const line = (row) => [
    element(`span.${row.change}`, {}, ROW_MARKS[row.change]),
    ...side(before, row.before),
    ...side(after, row.after),
  ];
  const isNearChange = (_, position) =>
    rows.slice(Math.max(position - DIFF_CONTEXT, 0), position + DIFF_CONTEXT + 1).some((row) => row.change !== "same");
  const body = element("div", { id: "aligned" });
  const headings = ["", "clock", "old", "stall", "clock", "new", "stall"];
  const show = (isShort) => fill(body, table(headings, (isShort ? rows.filter(isNearChange) : rows).map(line)));
  return panel(
    "Aligned loops (estimate)",
    ["one wave in a steady iteration; stalls are in clocks", checkbox("only the changes", false, show)],
    show(false),
  );
}

function diffPanels(diff, index) {
  const { before, after, work, ratio, new_fault: fault, is_work_in_doubt: isInDoubt } = diff.functions[index];
  const cycles = (label, version) =>
    tile(label, figure(version.cycles), `${counted(version.waves, "wave")}; at least ${figure(version.bound)}`);
  const unpaired = (side, { unpaired: names }) => names.length > 0 && `Only in the ${side} version: ${names.join(", ")}`;
  return [
    warnings([...diff.warnings, unpaired("old", diff.before), unpaired("new", diff.after)].filter(Boolean)),
    element("p.hint", {}, `Old: ${versionLabel(diff.before)}`, element("br", {}), `New: ${versionLabel(diff.after)}`),
    isInDoubt && element("p.warning", {}, "An iteration may not do the same work in both: give --work."),
    fault && element("p.warning", {}, element("b.bad", {}, "Newly unsafe: "), fault),
    element(
      "div.tiles",
      {},
      cycles("Old cycles (estimate)", before),
      cycles("New cycles (estimate)", after),
      tile("Change", change(ratio), work === 1 ? "in clocks" : `for the same work: an iteration does ${figure(work, 2)} times as much`),
    ),
    figuresPanel(diff.functions[index]),
    alignedPanel(diff.functions[index]),
  ];
}
