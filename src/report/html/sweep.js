// The chart of a sweep: one figure along one axis, with a line for each contender.

/** Each has a label and a figure. `scale` brings an iteration's time to that of the same work at every point. */
const MEASURES = {
  cycles: ["cycles for the same work (estimate)", (row, scale) => row.figures.cycles * scale],
  clocks: ["clocks per thread for the same work (estimate)", (row, scale) => row.figures.clocks_per_thread * scale],
  iteration: ["cycles for an iteration (estimate)", (row) => row.figures.cycles],
  reference: ["% of the reference's cycles", (row) => row.against_reference && 100 * row.against_reference],
  bound: ["% of the bound reached", (row) => 100 * row.figures.share_of_bound],
  matrix: ["% matrix unit use", (row) => row.figures.matrix_use && 100 * row.figures.matrix_use],
  registers: ["vector registers", (row) => row.figures.registers.vector + row.figures.registers.accumulator],
  occupancy: ["occupancy", (row) => row.figures.occupancy],
};

/** Points closer than this, in pixels, would hide each other. */
const TIE = 4;

/**
 * The work of an iteration is its matrix multiply-adds or, unless every point has some, its instructions as written.
 * Each row is scaled to the work that its target has at the first point where all targets compile.
 */
function sameWork(rankings, contenders) {
  const rows = rankings.flatMap((ranking) => ranking.rows.filter((row) => row.figures));
  const hasMatrix = rows.every((row) => row.figures.work.multiply_adds > 0);
  const work = (row) => Math.max(hasMatrix ? row.figures.work.multiply_adds : row.figures.work.instructions, 1);
  const target = (row) => contenders[row.contender].target;
  const alike = (ranking, name) => ranking.rows.find((row) => row.figures && target(row) === name);
  const targets = [...new Set(rows.map(target))];
  const place = Math.max(
    rankings.findIndex((ranking) => targets.every((name) => alike(ranking, name))),
    0,
  );
  const base = (row) => alike(rankings[place], target(row)) ?? rows.find((other) => target(other) === target(row));
  const noun = hasMatrix ? "matrix multiply-add" : "instruction";
  const amount = rows.length > 0 && targets.length === 1 ? counted(work(base(rows[0])), noun) : `so many ${noun}s`;
  return { place, unit: hasMatrix ? amount : `${amount} as written`, scale: (row) => work(base(row)) / work(row) };
}

/** For each line's level at one point, in pixels, how far to move its mark across and down so that ties all show. */
function spreadTies(levels, room) {
  const order = [...levels.keys()].filter((index) => levels[index] !== null);
  order.sort((one, other) => levels[one] - levels[other] || one - other);
  const shifts = levels.map(() => [0, 0]);
  while (order.length) {
    const count = order.findIndex((index) => levels[index] - levels[order[0]] >= TIE);
    const tied = order.splice(0, count < 0 ? order.length : count);
    const steps = [Math.min(14, room / tied.length), Math.min(TIE, (4 * TIE) / tied.length)];
    tied.forEach((index, rank) => (shifts[index] = steps.map((step) => step * (rank - (tied.length - 1) / 2))));
  }
  return shifts;
}

/** `at` gives the ranking where one axis has another value than at `point`. */
function sweepPanel(axes, contenders, point, at, measure) {
  const along = view.along ?? 0;
  const { key, values } = axes[along];
  const rankings = values.map((value) => at(along, value));
  const work = sameWork(rankings, contenders);
  const series = contenders.map((_, index) =>
    rankings.map((ranking) => {
      const row = ranking.rows.find((row) => row.contender === index);
      return row.figures && MEASURES[measure][1](row, work.scale(row));
    }),
  );
  const known = series.flat().filter((value) => value !== null);
  const high = greatest(known, 1);
  const low = known.reduce((least, value) => Math.min(least, value), high);
  const [room, height] = [Math.max((high - low) / 12, high / 100), 340];
  const y = (value) => 6 + ((height - 32) * (high + room - value)) / (high - low + 2 * room);
  /** Where each line has its mark at one place, if anywhere. Ties part the lines in height, and the marks across. */
  const spotsAt = (plot, place) => {
    const levels = series.map((line) => (line[place] === null ? null : y(line[place])));
    const shifts = spreadTies(levels, 0.8 * plot.scale);
    return levels.map(
      (level, index) => level !== null && [plot.x(place + 0.5) + shifts[index][0], level + shifts[index][1]],
    );
  };
  let placed = [];
  const trace = (pen, plot, index, width) => {
    const { tint, shape, dashes } = seriesLook(index, contenders[index]);
    const spots = placed.map((atPlace) => atPlace[index]);
    const corner = (place) => [plot.x(place + 0.5), spots[place][1]];
    spots.forEach(
      (spot, place) => spot && spots[place - 1] && stroke(pen, tint, [corner(place - 1), corner(place)], width, dashes),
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
      placed = values.map((_, place) => spotsAt(plot, place));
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
      const distance = ([x, y]) => Math.hypot(x - plot.x(position), y - level);
      const near = (placed[place] ?? []).flatMap((spot, index) =>
        spot ? [{ index, place, distance: distance(spot) }] : [],
      );
      return near.sort((one, other) => one.distance - other.distance)[0] ?? null;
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
    "click a point to rank it below; the points are evenly spaced, and ties are drawn side by side",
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
    ["cycles", "clocks"].includes(measure) &&
      element(
        "p.hint.work",
        {},
        `The unit of work is ${work.unit}: one iteration of a wave at ${key}=${values[work.place]}. Lower is faster.`,
      ),
    plot.element,
    element("div.legend", {}, contenders.map(entry)),
  );
}
