// The phases side by side as text. Only the rows in view are in the document.

const ROW = 20;
const ROWS_IN_VIEW = 20;

class Listing {
  constructor(kernel, shown) {
    this.kernel = kernel;
    this.lists = shown.map((column) => this.list(column));
    this.threads = element("canvas.threads", {});
    this.element = element(
      "div.listing",
      {},
      this.lists.map((list) => list.element),
      this.threads,
    );
    kernel.watchers.push((isNew, anchor) => (isNew ? this.align(anchor) : this.remark()));
  }

  list(column) {
    const sheet = element("div.sheet", {});
    sheet.style.height = `${column.rows.length * ROW}px`;
    const scroller = element("div.scroller", { tabIndex: 0, ariaLabel: `Instructions: ${column.name}` }, sheet);
    scroller.style.height = `${Math.min(ROWS_IN_VIEW, this.kernel.length) * ROW}px`;
    const heading = element("h3", {}, column.name, element("span.hint", {}, figure(column.rows.length)));
    const list = { column, sheet, scroller, top: 0, element: element("div.list", {}, heading, scroller) };
    const at = (event) =>
      column.rows[Math.floor((event.clientY - sheet.getBoundingClientRect().top) / ROW)]?.id ?? null;
    sheet.onpointermove = (event) => this.kernel.point(at(event));
    sheet.onpointerleave = () => this.kernel.point(null);
    // The first click of two may have scrolled another row under the pointer.
    sheet.onclick = (event) => event.detail > 1 || this.kernel.pin(at(event), list);
    scroller.onscroll = () => this.follow(list);
    scroller.onkeydown = (event) => {
      const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (!step || !column.rows.length) return;
      event.preventDefault();
      const place = column.places.get(this.kernel.pinned) ?? Math.floor(list.top / ROW) - step;
      this.kernel.pin(column.rows[clamp(place + step, 0, column.rows.length - 1)].id, list);
    };
    return list;
  }

  scroll(list, top) {
    list.scroller.scrollTop = top;
    list.top = list.scroller.scrollTop;
  }

  /** Scrolls as an earlier listing of the same rows was. A list that is new lines up with the first that is not. */
  scrollAs(earlier) {
    const { pinned } = this.kernel;
    for (const list of this.lists) {
      const same = earlier.lists.find(({ column }) => column.name === list.column.name);
      const model = same ?? earlier.lists.find(({ column }) => column.places.has(pinned)) ?? earlier.lists[0];
      if (!model) continue;
      const shift = (list.column.places.get(pinned) - model.column.places.get(pinned)) * ROW;
      this.scroll(list, model.top + (shift || 0));
    }
    this.draw();
  }

  /** The other lists keep their distance from the one that the reader scrolls. */
  follow(leader) {
    const distance = leader.scroller.scrollTop - leader.top;
    if (!distance) return;
    for (const list of this.lists) this.scroll(list, list.top + distance);
    this.draw();
  }

  /** Brings the pinned instruction to the same height in every list. */
  align(anchor) {
    const offset = (list) => list.column.places.get(this.kernel.pinned) * ROW;
    const room = this.lists[0]?.scroller.clientHeight - ROW;
    const height = this.lists.includes(anchor)
      ? clamp(offset(anchor) - anchor.top, 0, room)
      : ROW * Math.floor(room / ROW / 2);
    for (const list of this.lists) if (offset(list) >= 0) this.scroll(list, offset(list) - height);
    this.draw();
  }

  draw() {
    for (const list of this.lists) {
      const first = Math.floor(list.top / ROW);
      list.shown = list.column.rows
        .slice(first, first + ROWS_IN_VIEW + 1)
        .map((row, index) => [row.id, this.row(list.column, row, first + index)]);
      fill(
        list.sheet,
        list.shown.map(([, made]) => made),
      );
    }
    this.remark();
  }

  row(column, row, place) {
    const { kernel } = this;
    const { id, opens } = row;
    const text = kernel.code(row);
    const group = column.groupOf.get(id);
    const [, results = "", opcode, operands] = text.match(/^(?:(.*?) = )?(?:[a-z-]+ (?=[A-Za-z]))*(\S*) ?(.*)$/s);
    const brief = (list) => list.replace(/, implicit.*|:[a-z]\w*|\b(?:killed|renamable|undef|early-clobber) /g, "");
    const made = element(
      "div.row",
      { title: text },
      element("span.place", {}, String(place)),
      chip(kernel.letter(id), kernel.tint(column, id)),
      element(
        "span.code",
        {},
        opcode,
        " ",
        element("span.hint", {}, brief(results), results && " ← ", brief(operands)),
      ),
      opens && element("span.tag", {}, opens),
      group &&
        element(column.late.has(id) ? "span.tag.bad" : "span.tag", {}, column.late.has(id) && "▲", groupName(group)),
    );
    made.style.top = `${place * ROW}px`;
    return made;
  }

  remark() {
    const { focus, flagged } = this.kernel;
    for (const { column, shown = [] } of this.lists) {
      const { above = [], below = [] } = this.kernel.decision(column, focus) ?? {};
      for (const [id, made] of shown) {
        made.classList.toggle("focus", id === focus);
        made.classList.toggle("holds", above[0]?.other === id || below[0]?.other === id);
        made.classList.toggle("flagged", flagged.has(id));
      }
    }
    this.drawThreads();
  }

  drawThreads() {
    const { threads, kernel } = this;
    [threads.width, threads.height] = [threads.clientWidth * devicePixelRatio, threads.clientHeight * devicePixelRatio];
    const pen = threads.getContext("2d");
    // With the axes swapped, a thread that would run down runs across.
    pen.setTransform(0, devicePixelRatio, devicePixelRatio, 0, 0, 0);
    this.lists.slice(1).forEach((right, index) => {
      const left = this.lists[index];
      const y = (list, id) => list.column.places.get(id) * ROW + ROW / 2 - list.top;
      const ids = new Set([left, right].flatMap((list) => (list.shown ?? []).map(([id]) => id)));
      for (const id of [...ids].filter((id) => left.column.places.has(id) && right.column.places.has(id))) {
        const style = id === kernel.focus ? ["ink", 1, 2] : [kernel.tint(right.column, id), 0.55, 1];
        Object.assign(pen, { strokeStyle: colour(style[0]), globalAlpha: style[1], lineWidth: style[2] }).beginPath();
        swerve(
          pen,
          y(left, id),
          left.element.offsetLeft + left.element.offsetWidth,
          y(right, id),
          right.element.offsetLeft,
        );
        pen.stroke();
      }
    });
  }
}
