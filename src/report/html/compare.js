// The page of `compare`: a ranking and, for a sweep, a chart along one of its axes.

const MEASURES = {
  cycles: ["cycles (estimate)", (row) => row.figures.cycles],
  clocks: ["clocks per thread (estimate)", (row) => row.figures.clocks_per_thread],
  reference: ["% of the reference's cycles", (row) => row.against_reference && 100 * row.against_reference],
  bound: ["% of the bound reached", (row) => 100 * row.figures.share_of_bound],
  matrix: ["% matrix unit use", (row) => row.figures.matrix_use && 100 * row.figures.matrix_use],
  registers: ["vector registers", (row) => row.figures.registers.vector + row.figures.registers.accumulator],
  occupancy: ["occupancy", (row) => row.figures.occupancy],
};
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
  const { rows, optima, hot_loop, flips } = at();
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
      figures.groups > 0 &&
        element(figures.unmet_groups ? "span.bad" : "span", {}, tallyText(figures.group_tally)),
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
        hasTargets ? "by clocks per thread, which are not times" : `on ${contenders[0].target}`,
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
          `At a memory latency of ${figure(clocks)} clocks, ${contenders[contender].label} overtakes ` +
            `${contenders[overtakes].label} (${change(against)}).`,
        ),
      ),
      optima?.map(({ target, block_name, stop }) =>
        element("p.hint", {}, `Search of ${block_name} on ${target}: ${spaced(stop)}`),
      ),
    ),
  ];
}

function seriesKey(index, contender) {
  const { tint, shape } = seriesLook(index, contender);
  const key = element("span.shape", {}, shape);
  key.style.color = `var(--${tint})`;
  return key;
}

/** `at` gives the ranking where one axis has another value than at `point`. */
function sweepPanel(axes, contenders, point, at, measure) {
  const along = view.along ?? 0;
  const { key, values } = axes[along];
  const rankings = values.map((value) => at(along, value));
  const series = contenders.map((_, index) =>
    rankings.map((ranking) => {
      const row = ranking.rows.find((row) => row.contender === index);
      return row.figures && MEASURES[measure][1](row);
    }),
  );
  const known = series.flat().filter((value) => value !== null);
  const high = greatest(known, 1);
  const low = known.reduce((least, value) => Math.min(least, value), high);
  const [room, height] = [Math.max((high - low) / 12, high / 100), 340];
  const y = (value) => 6 + ((height - 32) * (high + room - value)) / (high - low + 2 * room);
  const trace = (pen, plot, index, width) => {
    const { tint, shape, dashes } = seriesLook(index, contenders[index]);
    const spots = series[index].map((value, place) => value !== null && [plot.x(place + 0.5), y(value)]);
    spots.forEach(
      (spot, place) => spot && spots[place - 1] && stroke(pen, tint, [spots[place - 1], spot], width, dashes),
    );
    if (plot.scale > 12) for (const spot of spots.filter(Boolean)) write(pen, shape, ...spot, "center", tint);
  };
  let pointed = null;
  const plot = new Plot(new Axis(values.length), height, `${MEASURES[measure][0]} against ${key}`, {
    paint(pen, plot) {
      box(pen, "wash", plot.x(values.indexOf(point[along])), 0, plot.scale, height);
      for (const tick of ticks(Math.max(low - room, 0), high + room, 7)) {
        stroke(pen, "line", [
          [GUTTER, y(tick)],
          [plot.width - MARGIN, y(tick)],
        ]);
        plot.label(pen, figure(tick), y(tick), "faint");
      }
      plot.label(pen, key, height - 9);
      const every = Math.ceil((8 * greatest(values.map((value) => value.length)) + 12) / plot.scale);
      plot.clip(pen);
      values.forEach(
        (value, place) => place % every || write(pen, value, plot.x(place + 0.5), height - 9, "center", "ink"),
      );
      series.forEach((_, index) => trace(pen, plot, index, 1.5));
    },
    mark(pen, plot) {
      if (!pointed) return;
      const { index, place } = pointed;
      trace(pen, plot, index, 3.5);
      const { why_model } = rankings[place].rows.find((row) => row.contender === index).figures;
      const text = `${contenders[index].label}${why_model ? " (model)" : ""}: ${figure(series[index][place], 1)}`;
      const width = pen.measureText(text).width + 12;
      const [left, top] = [
        clamp(plot.x(place + 0.5) - width / 2, GUTTER, plot.width - MARGIN - width),
        Math.max(y(series[index][place]) - 30, 0),
      ];
      box(pen, "ink", left, top, width, 20);
      write(pen, text, left + 6, top + 10, "left", "panel");
    },
    find(position, level) {
      const place = Math.floor(position);
      const near = series.map((line, index) => ({ index, place, distance: Math.abs(y(line[place] ?? NaN) - level) }));
      return (
        near.filter(({ distance }) => distance >= 0).sort((one, other) => one.distance - other.distance)[0] ?? null
      );
    },
    point(found) {
      pointed = found;
      plot.remark();
    },
    pin: (found) => found && choose({ point: point.with(along, values[found.place]) }),
  });
  drawings.push(plot);
  const entry = (contender, index) => element("span", {}, seriesKey(index, contender), contender.label);
  return panel(
    "Sweep",
    "click a point to rank it below; the points are evenly spaced, in the order given",
    element(
      "div.controls",
      {},
      menu(
        "Show",
        Object.entries(MEASURES).map(([name, [label]]) => [name, label]),
        measure,
        (measure) => choose({ measure }),
      ),
      axes.length > 1 &&
        menu(
          "along",
          axes.map(({ key }, index) => [index, key]),
          along,
          (along) => choose({ along }),
        ),
      axes.map(({ key }, index) => index !== along && element("span.tag", {}, `${key}=${point[index]}`)),
    ),
    plot.element,
    element("div.legend", {}, contenders.map(entry)),
  );
}
