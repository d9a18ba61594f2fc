// Each phase's order as a strip, with a thread from every instruction to its place in the next.

const STRIP = 26;
const THREADS = 34;
const BAND = 12;
const PITCH = STRIP + THREADS;
const stripTop = (index) => BAND + 2 + index * PITCH;

function phasesPlot(kernel, axis) {
  const { columns } = kernel;
  const height = stripTop(columns.length - 1) + STRIP + 34;
  return kernel.plot(axis, height, "The order of the instructions after each phase", {
    paint(pen, plot) {
      columns.forEach((column, index) => {
        const middle = stripTop(index) + STRIP / 2;
        plot.label(pen, column.name, middle);
        if (column.reverts.length) plot.label(pen, `↶ ${column.reverts.length} reverted`, middle + 14, "bad");
      });
      plot.rule(pen, "position");
      plot.clip(pen);
      columns
        .slice(1)
        .forEach((column, index) => paintThreads(pen, plot, kernel, columns[index], column, stripTop(index) + STRIP));
      columns.forEach((column, index) => paintStrip(pen, plot, kernel, column, stripTop(index)));
    },
    mark: (pen, plot) => markPhases(pen, plot, kernel),
    find(place, y) {
      const column = columns[clamp(Math.round((y - stripTop(0) - STRIP / 2) / PITCH), 0, columns.length - 1)];
      return column.rows[Math.floor(place)]?.id ?? null;
    },
    locate: (id) => columns.findLast((column) => column.places.has(id))?.places.get(id),
  });
}

/** Threads of one colour make one path, since a stroke for each would be slow. */
function paintThreads(pen, plot, kernel, upper, lower, top) {
  const { from, span } = plot.axis;
  const paths = new Map();
  // More threads than pixels would only blur.
  const every = Math.ceil(span / plot.width);
  lower.rows.forEach(({ id }, place) => {
    const before = upper.places.get(id);
    if (
      before === undefined ||
      place % every ||
      Math.max(before, place) < from - 1 ||
      Math.min(before, place) > from + span
    )
      return;
    const tint = kernel.tint(lower, id);
    if (!paths.has(tint)) paths.set(tint, new Path2D());
    swerve(paths.get(tint), plot.x(before + 0.5), top + 2, plot.x(place + 0.5), top + THREADS - 2);
  });
  Object.assign(pen, { globalAlpha: 0.38, lineWidth: clamp(plot.scale / 4, 0.6, 1) });
  for (const [tint, path] of paths) Object.assign(pen, { strokeStyle: colour(tint) }).stroke(path);
  pen.globalAlpha = 1;
}

function paintStrip(pen, plot, kernel, column, top) {
  const { from, span } = plot.axis;
  const width = plot.scale > 3.5 ? plot.scale - 1 : Math.max(plot.scale, 0.5);
  box(pen, "wash", plot.x(0), top, column.rows.length * plot.scale, STRIP);
  for (let place = Math.floor(from); place < Math.min(from + span, column.rows.length); place++) {
    const { id, opens } = column.rows[place];
    const [x, letter, tint] = [plot.x(place), kernel.letter(id), kernel.tint(column, id)];
    const [, high, low] = look(letter);
    box(pen, tint, x, top + high * STRIP, width, (low - high) * STRIP);
    if (width >= 7)
      write(
        pen,
        letter ?? "·",
        x + width / 2,
        top + ((high + low) / 2) * STRIP + 1,
        "center",
        tint === "barrier" ? "panel" : "on-colour",
      );
    if (width >= 17 && column.groupOf.has(id))
      write(pen, column.groupOf.get(id).number, x + width / 2, top - 7, "center", "ink");
    if (opens && place)
      stroke(
        pen,
        "faint",
        [
          [x, top - 5],
          [x, top + STRIP + 5],
        ],
        1,
        [2, 2],
      );
    if (column.late.has(id)) triangle(pen, "bad", x + width / 2, top + STRIP + 1, 1);
  }
}

/** Points at (x, y), from below if `side` is 1 and from above if it is -1. */
function triangle(pen, tint, x, y, side) {
  pen.beginPath();
  for (const [across, along] of [
    [0, 0],
    [-3.5, 6],
    [3.5, 6],
  ])
    pen.lineTo(x + across, y + along * side);
  Object.assign(pen, { fillStyle: colour(tint) }).fill();
}

function markPhases(pen, plot, kernel) {
  const { focus } = kernel;
  let previous = null;
  kernel.columns.forEach((column, index) => {
    const top = stripTop(index);
    const centre = (id) => plot.x(column.places.get(id) + 0.5);
    const outline = (id, ...style) =>
      frame(pen, "ink", plot.x(column.places.get(id)), top - 1, Math.max(plot.scale - 1, 1), STRIP + 2, ...style);
    for (const id of kernel.flagged) if (column.places.has(id)) triangle(pen, "accent", centre(id), top - 2, -1);
    if (!column.places.has(focus)) return void (previous = null);
    const { above = [], below = [] } = kernel.decision(column, focus) ?? {};
    for (const { other } of [...above.slice(0, 1), ...below.slice(0, 1)])
      if (column.places.has(other)) outline(other, 1, [3, 2]);
    outline(focus);
    if (previous !== null) {
      pen.beginPath();
      swerve(pen, previous, top - THREADS + 2, centre(focus), top - 2);
      pen.stroke();
    }
    previous = centre(focus);
  });
}
