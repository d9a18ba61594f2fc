// One function's picture, narrowed to the blocks on show, and the instruction that the reader is looking at.

/** Phases that make no groups show those of the phase that they lead to or follow from. */
function lendGroups(columns) {
  const own = (phase) => columns.find((column) => column.phase === phase && column.groups.length)?.groups;
  const [first, again, last] = ["pre-ra", "reentry", "post-ra"].map(own);
  return columns.map(({ phase, groups }) => {
    if (phase === null) return first ?? last ?? [];
    if (phase === "reentry") {
      const redone = new Set(groups.map((group) => group.directive));
      return [...(first ?? []).filter((group) => !redone.has(group.directive)), ...groups];
    }
    return phase === "allocation" ? (again ?? first ?? []) : phase === "waits" ? (last ?? []) : groups;
  });
}

class Kernel {
  /** `view` has the reader's choices: `scope`, `showsAll` and `colouring`. */
  constructor(picture, summary, view) {
    Object.assign(this, { picture, summary, view, pointed: null, pinned: null, flagged: new Set(), watchers: [] });
    const groups = lendGroups(picture.columns);
    this.columns = picture.columns.map((column, index) => this.narrow(column, groups[index]));
    this.length = greatest(this.columns.map((column) => column.rows.length));
  }

  narrow(column, groups) {
    const rows = [];
    for (const block of column.blocks.filter((block) => block.is_hot || this.view.scope === "all")) {
      const start = rows.length;
      block.rows.forEach(([id, text], index) => {
        if (!this.view.showsAll && !this.letter(id)) return;
        const opens = rows.length === start ? block.name : null;
        rows.push({ id, text, pressure: block.pressure[index], block: block.number, opens });
      });
    }
    const groupOf = new Map(groups.flatMap((group) => group.members.map((member) => [member, group])));
    const late = new Map(column.groups.flatMap((group) => group.late));
    return {
      ...column,
      rows,
      hasOwnGroups: column.groups.length > 0,
      groups,
      groupOf,
      late,
      places: new Map(rows.map((row, place) => [row.id, place])),
    };
  }

  text(index) {
    return index === null ? null : this.picture.texts[index];
  }

  code(row) {
    return withRanges(this.text(row.text));
  }

  letter(id) {
    return this.picture.instructions[id][0];
  }

  opcode(id) {
    return this.text(this.picture.instructions[id][1]);
  }

  source(id) {
    return this.text(this.picture.instructions[id][2]);
  }

  has(id) {
    return this.columns.some((column) => column.places.has(id));
  }

  tint(column, id) {
    if (this.view.colouring === "class") return look(this.letter(id))[0];
    const group = column.groupOf.get(id);
    return group ? SERIES[(group.number - 1) % SERIES.length] : "other";
  }

  /** The edges and the pick that put an instruction where it is, if the phase scheduled it. */
  decision(column, id) {
    if (!column.decisions[id]) return null;
    const [above, below, pick] = column.decisions[id];
    const hold = ([other, reason, latency, register]) => ({
      other,
      reason: this.text(reason),
      latency,
      register: withRanges(this.text(register)),
    });
    const [end, cycle, rule, count, rivals] = pick ?? [];
    return {
      above: above.map(hold),
      below: below.map(hold),
      pick: pick && { end: this.text(end), cycle, rule: this.text(rule), count, rivals },
    };
  }

  get focus() {
    return this.pointed ?? this.pinned;
  }

  point(id) {
    if (id === this.pointed) return;
    this.pointed = id;
    for (const watcher of this.watchers) watcher(false);
  }

  /** Keeps an instruction in focus, and brings it into view everywhere. `anchor` is a list that is to stay still. */
  pin(id, anchor) {
    [this.pinned, this.pointed] = [id, null];
    for (const watcher of this.watchers) watcher(id !== null, anchor);
  }

  /** A plot whose pointer moves the focus, and whose marks follow it. `locate` gives an instruction's place on the axis. */
  plot(axis, height, label, { locate, ...handlers }) {
    const plot = new Plot(axis, height, label, {
      ...handlers,
      point: (id) => this.point(id),
      pin: (id) => this.pin(id, axis),
      pinned: () => this.pinned,
    });
    this.watchers.push((isNew, anchor) => {
      const place = isNew && anchor !== axis ? locate?.(this.pinned) : undefined;
      if (place !== undefined) axis.reveal(place);
      plot.remark();
    });
    return Object.assign(plot, { locate });
  }
}

const groupName = (group) => (group.sync ? `s${group.sync}·g${group.number}` : `g${group.number}`);
