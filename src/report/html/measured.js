// A thread trace's measured clocks beside the model's, and the conditions of the run.

const SOURCES = { assumed: "assumed", given: "as given", traced: "from the trace" };
/** The rows that a long loop shows at first. */
const MEASURED_ROWS = 20;

/** Says what the estimate took the run to be like. */
function conditionsText({ memory_latency: clocks, memory_latency_source, lds_conflicts: factor, lds_conflicts_source }) {
  const conflicts = factor > 1 ? `LDS bank conflicts of factor ${factor}` : "no LDS bank conflicts";
  return [
    clocks !== null && `a memory latency of ${figure(clocks)} clocks (${SOURCES[memory_latency_source]})`,
    factor !== null && `${conflicts} (${SOURCES[lds_conflicts_source]})`,
  ]
    .filter(Boolean)
    .join(" and ");
}

function conditionsLine({ conditions, latency_range: range, estimate }) {
  const point = ({ memory_latency: clocks, cycles }) => `${figure(cycles)} cycles at ${figure(clocks)} clocks`;
  const text = conditionsText(conditions);
  const sentences = [
    text && `With ${text}.`,
    range && `From cache hits to loaded memory: ${range.map(point).join(", ")}.`,
    estimate.is_ping_pong && "The halves of each workgroup run a barrier apart.",
  ];
  return element("p.hint", { id: "conditions" }, sentences.filter(Boolean).join(" "));
}

function measuredPanel({ waves, measured, modelled, instructions }, { iterations }) {
  const most = greatest(instructions.flatMap((row) => [row.measured, row.modelled]), 1);
  const line = (row) => {
    const difference = Math.round(row.modelled - row.measured);
    return [
      `0x${row.address.toString(16)}`,
      meter(row.measured / most, figure(row.measured)),
      meter(row.modelled / most, figure(row.modelled)),
      `${difference > 0 ? "+" : ""}${figure(difference || 0)}`,
      element("code", {}, row.text),
      row.stall && [spaced(row.stall.cause), spaced(row.stall.resource ?? "")].join(" "),
      sourceText(row.source),
    ];
  };
  const orders = {
    largest: instructions.slice(0, MEASURED_ROWS),
    all: instructions,
    program: instructions.toSorted((one, other) => one.position - other.position),
  };
  const headings = ["address", "measured", "model (estimate)", "difference", "instruction", "the model's cause", "source"];
  const rows = element("div", { id: "measured" });
  const show = (order) => fill(rows, table(headings, orders[order].map(line)));
  const choices = [
    ["largest", "the largest differences"],
    ["all", "all, by difference"],
    ["program", "all, in order"],
  ];
  return panel(
    "Measured and modelled clocks",
    [
      `an iteration takes ${figure(measured)} in the trace and ${figure(modelled)} in the model, ` +
        `with ${counted(waves, "wave")}; means of ${counted(iterations, "iteration")}`,
      menu("Show", choices, "largest", show),
    ],
    show("largest"),
  );
}
