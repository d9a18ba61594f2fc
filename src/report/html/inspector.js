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
  const aside = element("aside", { id: "inspector", tabIndex: -1, ariaLabel: "Details" });
  const link = (id, column = kernel.columns.at(-1)) => {
    const place = column.places.has(id) && element("span.hint.position", {}, ` #${column.places.get(id)}`);
    return element(
      "button.link",
      // The first click of two has put another link under the pointer.
      { onclick: (event) => event.detail > 1 || go(id) },
      chip(kernel.letter(id)),
      element("span.code", {}, instructionName(kernel, id)),
      place,
    );
  };
  const draw = () => {
    // A link that had the focus is gone afterwards. From the panel itself, Tab leads to the new links.
    const hadFocus = aside.contains(document.activeElement);
    fill(aside, kernel.focus === null ? overview(kernel, link) : journey(kernel, tracks, link));
    if (hadFocus) aside.focus({ preventScroll: true });
    return aside;
  };
  kernel.watchers.push(draw);
  return draw();
}

function overview(kernel, link) {
  const reverts = kernel.columns.flatMap((column) => column.reverts);
  return [
    element(
      "p.hint",
      {},
      "Point at an instruction to see where it moved and what held it. Click to keep it; Esc lets go.",
    ),
    cycleAccount(kernel, link),
    reverts.length > 0 && element("h3", {}, "Reverted orders"),
    reverts.map(({ block_name: block, stage, reason, waves, vector }) =>
      element(
        "p",
        {},
        `${block}, ${spaced(stage)} stage, for ${reason}`,
        element("small", {}, `vector registers ${vector.join(" → ")}, waves ${waves.join(" → ")}`),
      ),
    ),
    element("p.hint", {}, kernel.summary.estimate.note),
  ];
}

function journey(kernel, tracks, link) {
  const id = kernel.focus;
  const present = kernel.columns.filter((column) => column.places.has(id));
  const texts = [present[0], present.at(-1)]
    .filter(Boolean)
    .map((column) => kernel.code(column.rows[column.places.get(id)]));
  const name = instructionName(kernel, id);
  return [
    element("h2", {}, chip(kernel.letter(id)), name),
    element("p.hint", {}, [data.classes[kernel.letter(id)], kernel.source(id)].filter(Boolean).join(" · ")),
    [...new Set(texts)].filter((text) => text !== name).map((text) => element("pre", {}, text)),
    waitPurpose(kernel, link),
    kernel.columns.map((column, index) =>
      step(kernel, column, kernel.columns[index - 1], (other) => link(other, column)),
    ),
    timelineFacts(kernel, tracks, link),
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
      ? earlier && "added here"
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
      element("span.hint.position", {}, `#${place}`),
      move && element("span.tag", {}, move),
      pressure && element("span.hint.aside", {}, `live: ${pressure[0]} vector, ${pressure[1]} scalar`),
    ),
    groups.map((group) =>
      element(
        "p",
        {},
        element("span.tag", {}, groupName(group)),
        ` ${group.mask}: ${group.members.length} placed, size ${group.size}`,
        column.name === "post-RA" && element("small", {}, " (the groups are filled afresh after allocation)"),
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
