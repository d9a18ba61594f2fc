// The side panel's account of time: where the cycles go, what an instruction stalls on, and what a wait is for.

/** A wait is named by its counters, which its opcode does not tell. */
function instructionName(kernel, id) {
  const last = kernel.columns.at(-1);
  const isWait = kernel.letter(id) === "w" && last.places.has(id);
  return isWait ? kernel.code(last.rows[last.places.get(id)]) : kernel.opcode(id);
}

const waveName = ({ wave, simd }) => (simd ? `wave ${wave} of SIMD ${simd}` : `wave ${wave}`);

/** The totals and the stalls under them are in one unit: the SIMD's cycles for an iteration, as a mean of all waves. */
function cycleAccount(kernel, link) {
  const { estimate } = kernel.summary;
  const share = (name, cycles) => [name, meter(cycles / estimate.cycles, figure(cycles, 1))];
  const worst = kernel.picture.worst.slice(0, 6);
  return [
    element("h3", {}, "Where the cycles go (estimate)"),
    estimate.waves > 1 &&
      element(
        "p.hint",
        {},
        `The SIMD's cycles for one iteration. Its ${estimate.waves} waves overlap, `,
        `so each sees ${estimate.waves} times as many go by.`,
      ),
    table(
      [],
      [
        share("issuing", estimate.issue_cycles),
        ...kernel.picture.stalls.map(([cause, cycles]) => share(cause, cycles)),
      ],
    ),
    worst.length > 0 && element("h3", {}, "Longest stalls", element("span.hint", {}, "part of the above")),
    worst.map(([id, cause, cycles]) =>
      element("p.stall", {}, link(id), element("small", {}, `${counted(cycles, "cycle")}: ${cause}`)),
    ),
    element("h3", {}, "Units at work"),
    table(
      [],
      estimate.units.map((unit) => [unit.name, meter(unit.share, percent(unit.share))]),
    ),
  ];
}

const labelled = (label, ...content) => element("p.hold", {}, element("span.hint", {}, label), content);

/** Nothing unless the instruction in focus is a wait on the hot path. */
function waitPurpose(kernel, link) {
  if (!kernel.picture.waits[kernel.focus]) return null;
  const [awaited, neededBy] = kernel.picture.waits[kernel.focus];
  const operation = ([id, counter, iterationsBack, older]) => {
    const facts = [
      `on ${counter}`,
      iterationsBack > 0 && `issued ${counted(iterationsBack, "iteration")} earlier`,
      older > 0 && `with ${counted(older, "older one")}`,
    ];
    return labelled("awaits", link(id), element("small", {}, facts.filter(Boolean).join(" · ")));
  };
  return element(
    "div.purpose",
    {},
    awaited.length ? awaited.map(operation) : element("p", {}, "On this path, it has nothing left to wait for."),
    neededBy !== null && labelled("for", link(neededBy)),
  );
}

/**
 * The execution that a stall waited for: the latest one, by that wave, to have started before the stall ended.
 * It is absent if it lies before the timeline, or on another SIMD.
 */
function awaitedSlice(tracks, stall) {
  const { simd, wave } = stall.otherWave ?? { simd: 0, wave: stall.wave };
  if (simd !== 0) return undefined;
  const isEarlier = (slice) =>
    slice.id === stall.awaited && slice.wave === wave && slice.start < stall.start + stall.length;
  const executions = tracks.flatMap((track) => (track.is_stalls ? [] : track.slices.filter(isEarlier)));
  return executions.sort((one, other) => one.start - other.start).at(-1);
}

/** What the timeline has of the instruction in focus. */
function timelineFacts(kernel, tracks, link) {
  const { waves } = kernel.summary.estimate;
  const own = tracks.flatMap((track) =>
    track.slices.filter((slice) => slice.id === kernel.focus && !slice.wave).map((slice) => [track, slice]),
  );
  const awaited = (stall) => {
    const slice = awaitedSlice(tracks, stall);
    const when = slice && `from cycle ${figure(slice.start)}`;
    if (!stall.otherWave) return [link(stall.awaited), element("small", {}, when ?? "from an earlier iteration")];
    // A link would lead to this wave's copy, which runs at another time.
    const where = [`in ${waveName(stall.otherWave)}, not in this wave`, when].filter(Boolean).join(", ");
    const name = [chip(kernel.letter(stall.awaited)), element("span.code", {}, instructionName(kernel, stall.awaited))];
    return [element("span.mention", {}, name), element("small", {}, where)];
  };
  const fact = ([track, slice]) => {
    if (!track.is_stalls) {
      const isBrief = kernel.letter(slice.id) === "w";
      const start = figure(slice.start);
      return element(
        "p",
        {},
        isBrief ? `Issues in cycle ${start}.` : `On ${track.name} from cycle ${start}; done at ${figure(slice.ready)}.`,
      );
    }
    const length = element("b.bad", {}, `Stalls for ${counted(slice.length, "cycle")}`);
    return element("p.stall", {}, length, `: ${slice.cause}`, slice.awaited !== null && awaited(slice));
  };
  const listed = kernel.picture.worst.filter(([id]) => id === kernel.focus);
  return (
    own.length > 0 && [
      element("h3", {}, "timeline (estimate)", waves > 1 && element("span.hint", {}, "one iteration of wave 0")),
      own.map(fact),
      listed.map(([, cause, cycles]) =>
        element("p.hint", {}, `In the totals, it has ${counted(cycles, "cycle")} of “${cause}”.`),
      ),
    ]
  );
}
