// The page of `compare`: a ranking, under the chart of a sweep if there is one.

const SHAPES = "●■▲◆▼✚★";
const DASHES = [[], [7, 3], [2, 3]];
const seriesLook = (index, { is_reference }) => ({
  tint: is_reference ? "ink" : SERIES[index % SERIES.length],
  shape: SHAPES[index % SHAPES.length],
  dashes: DASHES[Math.floor(index / SERIES.length) % DASHES.length],
});

function comparePanels({ axes, compiler, contenders, rankings }, name) {
  const own = rankings.filter((ranking) => ranking.function === name);
  const point = view.point ?? own[0].point;
  const hasTargets = contenders.some(({ target }) => target !== contenders[0].target);
  const at = (axis, value) =>
    own.find((ranking) => ranking.point.every((found, index) => found === (index === axis ? value : point[index])));
  const { rows, optima, hot_loop, flips, target } = at();
  const conditions = new Set(rows.map((row) => row.figures && conditionsText(row.figures.conditions)).filter(Boolean));
  const most = greatest(rows.map((row) => row.figures?.clocks_per_thread ?? 0));
  const line = ({ contender, rank, against_reference: against, figures, error }) => {
    const label = [axes.length > 0 && seriesKey(contender, contenders[contender]), contenders[contender].label];
    if (!figures) return ["", label, "", element("span.bad", {}, `failed: ${error}`)];
    const { vector, accumulator, scalar } = figures.registers;
    const shown = hasTargets ? figures.clocks_per_thread : figures.cycles;
    return [
      String(rank),
      rank === 1 ? element("b", {}, label) : label,
      figures.is_by_compiler ? "compiler" : element("span.tag", { title: figures.why_model ?? "" }, "model"),
      meter(figures.clocks_per_thread / most, figure(shown, shown < 100 ? 1 : 0)),
      contenders[contender].is_reference ? "reference" : against && change(against),
      percent(figures.share_of_bound),
      figures.matrix_use !== null && percent(figures.matrix_use),
      `${vector}v ${accumulator ? `${accumulator}a ` : ""}${scalar}s`,
      String(figures.occupancy),
      figures.groups > 0 && element(figures.unmet_groups ? "span.bad" : "span", {}, tallyText(figures.group_tally)),
      [
        figures.spills.stores > 0 && counted(figures.spills.stores, "spill"),
        figures.waves > 1 && `${figures.waves} waves simulated`,
        figures.distance && `length ${figures.distance.length}, best found ${figures.distance.best}`,
        ...figures.remarks,
        figures.why_unsafe && `unsafe: ${figures.why_unsafe}`,
        figures.why_model && `untried: ${figures.why_model}`,
      ]
        .filter(Boolean)
        .join("; "),
    ];
  };
  const setting = ({ key, values }, axis) =>
    menu(
      key,
      values.map((value) => [value, value]),
      point[axis],
      (value) => choose({ point: point.with(axis, value) }),
    );
  const headings = [
    "rank",
    "strategy",
    "code by",
    `${hasTargets ? "clocks per thread" : "cycles"} (estimate)`,
    "change",
    "of bound",
    "matrix",
    "registers",
    "occupancy",
    "groups",
    "",
  ];
  return [
    axes.length > 0 && sweepPanel(axes, contenders, point, at, view.measure ?? (hasTargets ? "clocks" : "cycles")),
    panel(
      "Ranking",
      [
        hasTargets ? "by clocks per thread, which are not times" : `on ${target ?? contenders[0].target}`,
        hot_loop && `loop ${hot_loop}`,
        compiler && `with ${compiler}`,
      ]
        .filter(Boolean)
        .join(", "),
      element("div.controls", {}, axes.map(setting)),
      element("div.ranking", {}, table(headings, rows.map(line))),
      [...conditions].map((text) => element("p.hint", {}, `With ${text}.`)),
      flips.map(({ memory_latency: clocks, contender, overtakes, against }) =>
        element(
          "p.warning",
          {},
          `At a memory latency of ${figure(clocks)} clocks, ${contenders[contender].label} overtakes `,
          [contenders[overtakes].label, " (", change(against), ")."],
        ),
      ),
      optima?.map(({ target, block_name, stop }) =>
        element("p.hint", {}, `Search of ${block_name} on ${target}: ${spaced(stop)}`),
      ),
    ),
  ];
}

function summaryPanel(contenders, summary) {
  const line = ({ contender, geometric_mean: mean, counted, not_applied, worst_regressions: worst, failures }) => [
    contenders[contender].label,
    mean !== null && mean.toFixed(3),
    String(counted),
    not_applied > 0 && String(not_applied),
    worst.map(({ name, against_reference }) => `${name} ${change(against_reference)}`).join(", "),
    failures.map(({ name, error }) => element("div.bad", {}, `${name}: ${error}`)),
  ];
  const headings = ["strategy", "geometric mean", "of", "not applied", "worst regressions", "failures"];
  return panel("Summary", "estimated cycles over those without directives", table(headings, summary.map(line)));
}

function seriesKey(index, contender) {
  const { tint, shape } = seriesLook(index, contender);
  const key = element("span.shape", {}, shape);
  key.style.color = `var(--${tint})`;
  return key;
}
