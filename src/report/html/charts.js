// Register pressure against the occupancy limits, and the timeline by unit.

const CURVES = { input: ["faint", [2, 3]], "pre-RA": ["load", []], "re-entry": ["store", [7, 3]] };
const TRACK = 19;

/** `file` is "vector" or "scalar". */
function pressurePlot(kernel, axis, file) {
  const columns = kernel.columns.filter((column) => column.rows[0]?.pressure);
  const live = (row) => row.pressure[file === "vector" ? 0 : 1];
  const peaks = columns.map((column) => greatest(column.rows.map(live)));
  const spillsAbove = kernel.picture.limits[`most_${file}`];
  // Where several wave counts share a limit, the greatest stays.
  const limits = new Map(
    kernel.picture.limits[file].map((registers, index) => [registers, counted(index + 1, "wave")]),
  );
  limits.set(spillsAbove, "spills");
  const peak = greatest(peaks, 1);
  const least = columns.flatMap((column) => column.rows).reduce((least, row) => Math.min(least, live(row)), peak);
  // The view reaches from the limit below the curves to that above them, unless they are far off.
  const above = Math.min(...[...limits.keys()].filter((registers) => registers >= peak));
  const below = greatest([...limits.keys()].filter((registers) => registers < peak)) || least;
  const [top, bottom, height] = [above <= 2 * peak ? above : peak, Math.min(least, below, peak - 1), 150];
  const y = (registers) => 9 + ((height - 38) * (top - registers)) / (top - bottom);
  const plot = kernel.plot(axis, height, `Live ${file} registers at each instruction`, {
    paint(pen, plot) {
      const levels = [...limits].filter(
        ([registers]) => bottom <= registers && registers <= Math.min(top, spillsAbove),
      );
      let last = -Infinity;
      for (const [registers, label] of [...levels, [top], [bottom]].sort(([one], [other]) => other - one)) {
        if (y(registers) - last < 13) continue;
        last = y(registers);
        const isLast = registers === spillsAbove;
        if (label)
          stroke(pen, isLast ? "bad" : "line", [
            [GUTTER, last],
            [plot.width - MARGIN, last],
          ]);
        plot.label(
          pen,
          label ? `${label} ${isLast ? ">" : "≤"} ${registers}` : registers,
          last,
          isLast ? "bad" : label ? "ink" : "faint",
        );
      }
      plot.rule(pen, "position");
      plot.clip(pen);
      for (const column of columns) {
        const [tint, dashes] = CURVES[column.name];
        stroke(
          pen,
          tint,
          column.rows.map((row, place) => [plot.x(place + 0.5), y(live(row))]),
          1.6,
          dashes,
        );
      }
    },
    mark(pen, plot) {
      for (const column of columns.filter((column) => column.places.has(kernel.focus))) {
        const place = column.places.get(kernel.focus);
        frame(pen, "ink", plot.x(place + 0.5) - 2, y(live(column.rows[place])) - 2, 4, 4);
      }
    },
    find: (place) => columns.at(-1).rows[Math.floor(place)]?.id ?? null,
  });
  const key = (column, index) =>
    element("span", {}, lineKey(...CURVES[column.name]), `${column.name}: peak ${peaks[index]}`);
  return { plot, legend: element("div.legend", {}, columns.map(key)) };
}

function lineKey(tint, dashes) {
  const key = element("span.line", {});
  key.style.borderTop = `2px ${dashes.length ? (dashes[0] > 3 ? "dashed" : "dotted") : "solid"} var(--${tint})`;
  return key;
}

function timelineTracks(kernel) {
  const slice = ([start, length, id, wave, ready, cause, awaited, otherWave]) => ({
    start,
    length,
    id,
    wave,
    ready,
    cause: kernel.text(cause),
    awaited,
    otherWave,
  });
  return kernel.picture.tracks.map((track) => ({ ...track, slices: track.slices.map(slice) }));
}

/** Gives each cause of a stall a track of its own, the costliest first. Other waves' stalls only repeat them. */
function splitStalls(tracks) {
  const causes = new Map();
  for (const slice of tracks.filter((track) => track.is_stalls).flatMap((track) => track.slices)) {
    if (!causes.has(slice.cause)) causes.set(slice.cause, { name: slice.cause, is_stalls: true, slices: [], lost: 0 });
    if (slice.wave) continue;
    causes.get(slice.cause).slices.push(slice);
    causes.get(slice.cause).lost += slice.length;
  }
  const stalls = [...causes.values()].filter((track) => track.lost).sort((one, other) => other.lost - one.lost);
  return [...tracks.filter((track) => !track.is_stalls), ...stalls];
}

function timelinePlot(kernel, tracks) {
  const slices = tracks.flatMap((track) => track.slices);
  const axis = new Axis(greatest(slices.map((slice) => slice.start + slice.length)));
  const top = (index) => 4 + index * TRACK + (tracks[index].is_stalls ? 18 : 0);
  const extent = (plot, slice) => [
    plot.x(slice.start),
    Math.max(slice.length * plot.scale - (plot.scale * slice.length > 3.5), 0.6),
  ];
  return kernel.plot(axis, tracks.length * TRACK + 46, "When each unit works, and why the wave stalls", {
    paint(pen, plot) {
      const firstStalls = tracks.findIndex((track) => track.is_stalls);
      if (firstStalls >= 0) plot.label(pen, "stalls", top(firstStalls) - 8, "bad");
      tracks.forEach((track, index) => {
        if (track.name !== tracks[index - 1]?.name) plot.label(pen, track.name, top(index) + 8);
      });
      plot.rule(pen, "cycle");
      plot.clip(pen);
      tracks.forEach((track, index) => {
        box(pen, "wash", GUTTER, top(index), plot.width, TRACK - 3);
        for (const slice of track.slices) {
          const [x, width] = extent(plot, slice);
          if (x > plot.width || x + width < GUTTER) continue;
          const [letter, inset] = [kernel.letter(slice.id), slice.wave ? 5 : 0];
          box(pen, track.is_stalls ? "stall" : look(letter)[0], x, top(index) + inset, width, TRACK - 3 - 2 * inset);
          const label = (track.is_stalls ? [figure(slice.length, 1)] : [kernel.opcode(slice.id), letter ?? ""]).find(
            (text) => 7 * text.length < width,
          );
          if (label && !inset)
            write(
              pen,
              label,
              x + width / 2,
              top(index) + 9,
              "center",
              !track.is_stalls && letter === "B" ? "panel" : "on-colour",
            );
        }
      });
    },
    mark(pen, plot) {
      const stall = slices.find((slice) => slice.id === kernel.focus && !slice.wave && slice.awaited !== null);
      const awaited = stall && awaitedSlice(tracks, stall);
      tracks.forEach((track, index) => {
        for (const slice of track.slices) {
          const isAwaited = slice === awaited;
          if (!isAwaited && (slice.wave || slice.id !== kernel.focus)) continue;
          const [[x, width], middle] = [extent(plot, slice), top(index) + 8];
          frame(pen, "ink", x, top(index), width, TRACK - 3, ...(isAwaited ? [1, [3, 2]] : []));
          if (track.is_stalls || slice.ready <= slice.start + slice.length) continue;
          const ready = plot.x(slice.ready);
          stroke(
            pen,
            "ink",
            [
              [x + width, middle],
              [ready, middle],
              [ready, middle - 5],
              [ready, middle + 5],
            ],
            1.5,
          );
        }
      });
    },
    find(cycle, y) {
      const distance = (slice) => Math.max(slice.start - cycle, cycle - slice.start - slice.length);
      // Another wave's bar would lead to this wave's copy of the instruction, at another time.
      const candidates = tracks.findLast((_, index) => top(index) <= y)?.slices.filter((slice) => !slice.wave) ?? [];
      const nearest = candidates.reduce(
        (best, slice) => (distance(slice) < distance(best) ? slice : best),
        candidates[0],
      );
      return nearest && distance(nearest) < axis.span / 200 ? nearest.id : null;
    },
    locate: (id) => slices.find((slice) => slice.id === id && !slice.wave)?.start,
  });
}
