// The side panel: where the instruction in focus moved and what held it or, without one, where the cycles go.

const REASONS = {
  data: "read after write",
  anti: "write after read",
  output: "write after write",
  alias: "may alias",
  fence: "side effects or ordered access",
  artificial: "artificial edge",
  pipeline: "a directive's order",
  cluster: "clustering (weak edge)",
  copy: "copy constraint (weak edge)",
};

const RULES = {
  physical_register: "it keeps a copy by its physical register",
  excess_pressure: "it stays within the registers that exist",
  critical_pressure: "it spares the registers that occupancy needs",
  loop_latency: "it shortens the loop's longest path",
  stall: "it waits less for operands",
  cluster: "it continues a cluster",
  weak_edges: "it breaks fewer weak edges",
  region_pressure: "it keeps the pressure lower",
  critical_unit: "it spares the busiest unit",
  demanded_unit: "it uses the unit that the rest needs most",
  latency: "it shortens the longest path",
  decoder_group: "it wastes fewer decoder slots",
  order: "nothing differed but the earlier order",
};

/** `go` pins an instruction, and widens the view if that is needed to show it. */
function inspector(kernel, tracks, go) {
  const aside = element("aside", { id: "inspector" });
  const link = (id, column = kernel.columns.at(-1)) => {
    const place = column.places.has(id) && element("span.hint", {}, ` #${column.places.get(id)}`);
    return element(
      "button.link",
      { onclick: () => go(id) },
      chip(kernel.letter(id)),
      element("span.code", {}, kernel.opcode(id)),
      place,
    );
  };
  const draw = () =>
    fill(aside, kernel.focus === null ? overview(kernel, tracks, link) : journey(kernel, tracks, link));
  kernel.watchers.push(draw);
  return draw();
}

function overview(kernel, tracks, link) {
  const { estimate } = kernel.summary;
  const share = (name, cycles) => [name, meter(cycles / estimate.cycles, figure(cycles, 1))];
  const stalls = tracks.filter((track) => track.is_stalls);
  const worst = stalls
    .flatMap((track) => track.slices)
    .sort((one, other) => other.length - one.length)
    .slice(0, 6);
  const reverts = kernel.columns.flatMap((column) => column.reverts);
  return [
    element(
      "p.hint",
      {},
      "Point at an instruction to see where it moved and what held it. Click to keep it; Esc lets go.",
    ),
    element("h3", {}, "Where the cycles go (estimate)"),
    table(
      [],
      [
        share("issuing", estimate.issue_cycles),
        ...kernel.picture.stalls.map(([cause, cycles]) => share(cause, cycles)),
      ],
    ),
    element("h3", {}, "Units at work"),
    table(
      [],
      estimate.units.map((unit) => [unit.name, meter(unit.share, percent(unit.share))]),
    ),
    worst.length > 0 && element("h3", {}, "Longest stalls"),
    worst.map((slice) =>
      element("p", {}, link(slice.id), element("small", {}, `${counted(slice.length, "cycle")}: ${slice.cause}`)),
    ),
    reverts.length > 0 && element("h3", {}, "Reverted orders"),
    reverts.map(({ block_name: block, stage, reason, waves, vector }) =>
      element(
        "p",
        {},
        `${block}, ${spaced(stage)} stage, for ${reason}`,
        element("small", {}, `vector registers ${vector.join(" → ")}, waves ${waves.join(" → ")}`),
      ),
    ),
    element("p.hint", {}, estimate.note),
  ];
}

function journey(kernel, tracks, link) {
  const id = kernel.focus;
  const present = kernel.columns.filter((column) => column.places.has(id));
  const texts = [present[0], present.at(-1)]
    .filter(Boolean)
    .map((column) => kernel.code(column.rows[column.places.get(id)]));
  const slices = tracks.flatMap((track) =>
    track.slices.filter((slice) => slice.id === id && !slice.wave).map((slice) => [track, slice]),
  );
  return [
    element("h2", {}, chip(kernel.letter(id)), kernel.opcode(id)),
    element("p.hint", {}, [data.classes[kernel.letter(id)], kernel.source(id)].filter(Boolean).join(" · ")),
    [...new Set(texts)].map((text) => element("pre", {}, text)),
    kernel.columns.map((column, index) =>
      step(kernel, column, kernel.columns[index - 1], (other) => link(other, column)),
    ),
    slices.length > 0 && element("h3", {}, "timeline (estimate)"),
    slices.map(([track, { start, length, ready, cause, awaited, otherWave }]) =>
      track.is_stalls
        ? element(
            "p",
            {},
            element("b.bad", {}, `Stalls for ${counted(length, "cycle")}`),
            `: ${cause}`,
            awaited !== null && link(awaited),
            otherWave && element("small", {}, `in ${otherWave}, not in this wave`),
          )
        : element("p", {}, `On ${track.name} from cycle ${figure(start)}; done at ${figure(ready)}.`),
    ),
  ];
}

/** What one phase did to the instruction in focus. */
function step(kernel, column, earlier, link) {
  const id = kernel.focus;
  const [place, before] = [column.places.get(id), earlier?.places.get(id)];
  if (place === undefined)
    return before !== undefined && element("h3", {}, column.name, element("span.hint", {}, "gone from here"));
  const move =
    before === undefined
      ? earlier && "new here"
      : place !== before && `${place < before ? "↑" : "↓"} ${Math.abs(place - before)}`;
  const { pressure, block } = column.rows[place];
  const revert = column.reverts.find((revert) => revert.block === block);
  const decision = kernel.decision(column, id);
  const groups = column.hasOwnGroups ? column.groups.filter((group) => group.members.includes(id)) : [];
  const hold =
    (word) =>
    ({ other, reason, latency, register }) =>
      element(
        "p.hold",
        {},
        element("span.hint", {}, word),
        link(other),
        element(
          "small",
          {},
          [REASONS[reason] ?? reason, register, latency > 0 && `latency ${latency}`].filter(Boolean).join(" · "),
        ),
      );
  const others = decision && [
    ...decision.above.slice(1).map(hold("after")),
    ...decision.below.slice(1).map(hold("before")),
  ];
  return [
    element(
      "h3",
      {},
      column.name,
      element("span.hint", {}, `#${place}`),
      move && element("span.tag", {}, move),
      pressure && element("span.hint.aside", {}, `live: ${pressure[0]} vector, ${pressure[1]} scalar`),
    ),
    groups.map((group) =>
      element(
        "p",
        {},
        element("span.tag", {}, groupName(group)),
        ` ${group.mask}: ${group.members.length} placed, size ${group.size}`,
      ),
    ),
    column.late.has(id) &&
      element(
        "p",
        {},
        element("b.bad", {}, "▲ Out of order"),
        ": it follows a later group",
        column.late.get(id) !== null && link(column.late.get(id)),
      ),
    !decision &&
      revert &&
      element(
        "p",
        {},
        element("b.bad", {}, "↶ Reverted"),
        `: a new order in this block was reverted for ${revert.reason}.`,
      ),
    decision && [decision.above.slice(0, 1).map(hold("after")), decision.below.slice(0, 1).map(hold("before"))],
    decision?.pick && element("p", {}, pickSentence(decision.pick)),
    decision &&
      others.length + decision.pick?.rivals.length > 0 &&
      element(
        "details",
        {},
        element("summary", {}, "Next edges, and rivals"),
        others,
        decision.pick.rivals.map((rival) => element("p.hold", {}, element("span.hint", {}, "rival"), link(rival))),
      ),
  ];
}

function pickSentence({ end, cycle, rule, count }) {
  const when = `Picked from the ${end} in the compiler's cycle ${figure(cycle)}`;
  if (!rule) return `${when}, as the only choice.`;
  return [
    `${when}${count ? ` over ${counted(count, "rival")}` : ""}: `,
    element("b", {}, RULES[rule] ?? spaced(rule)),
    ".",
  ];
}
