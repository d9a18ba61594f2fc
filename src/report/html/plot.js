// A canvas over a horizontal axis that can be zoomed and dragged. Plots that share an axis move together.

const GUTTER = 112;
const MARGIN = 12;
const FEWEST_IN_VIEW = 12;

class Axis {
  constructor(extent) {
    Object.assign(this, { extent: Math.max(extent, 1), from: 0, plots: [] });
    this.span = this.extent;
  }

  show(from, span) {
    this.span = clamp(span, Math.min(FEWEST_IN_VIEW, this.extent), this.extent);
    this.from = clamp(from, 0, this.extent - this.span);
    for (const plot of this.plots) plot.invalidate();
  }

  zoom(factor, about = this.from + this.span / 2) {
    const span = clamp(this.span * factor, Math.min(FEWEST_IN_VIEW, this.extent), this.extent);
    this.show(about - ((about - this.from) * span) / this.span, span);
  }

  reveal(value) {
    if (value < this.from || value + 1 > this.from + this.span) this.show(value - this.span / 2, this.span);
  }

  buttons(focus) {
    const button = (label, title, factor) =>
      element("button", { title, ariaLabel: title, onclick: () => this.zoom(factor, focus()) }, label);
    return element(
      "span.zoom",
      {},
      button("−", "Zoom out", 2),
      button("+", "Zoom in", 0.5),
      button("fit", "Show all", Infinity),
    );
  }
}

/**
 * `paint` draws what changes only with the view, and is kept; `mark` draws over it whenever the pointer moves.
 * `find` gives the instruction at a point, which then goes to `point` or, on a click, to `pin`.
 * `pinned` gives what is pinned, which a double click leaves as it was.
 */
class Plot {
  constructor(axis, height, label, { paint, mark, find, point, pin, pinned }) {
    Object.assign(this, { axis, height, paint, mark, width: 0 });
    [this.under, this.over] = [0, 1].map(() => element("canvas", {}));
    this.element = element("div.plot", { role: "img", ariaLabel: label }, this.under, this.over);
    this.element.style.height = `${height}px`;
    axis.plots.push(this);
    if (find)
      this.listen(
        (event) => (event.offsetX < GUTTER ? null : find(this.value(event.offsetX), event.offsetY)),
        point,
        pin,
        pinned,
      );
  }

  get scale() {
    return (this.width - GUTTER - MARGIN) / this.axis.span;
  }

  x(value) {
    return GUTTER + (value - this.axis.from) * this.scale;
  }

  value(x) {
    return this.axis.from + (x - GUTTER) / this.scale;
  }

  listen(find, point, pin, pinned) {
    const { over, axis } = this;
    let [drag, wasDragged, pinnedBefore] = [null, false, null];
    over.onpointerdown = (event) => {
      drag = { x: event.clientX, from: axis.from, hasMoved: false };
      over.setPointerCapture(event.pointerId);
    };
    over.onpointermove = (event) => {
      if (!drag) return point(find(event));
      drag.hasMoved ||= Math.abs(event.clientX - drag.x) > 3;
      if (drag.hasMoved) axis.show(drag.from - (event.clientX - drag.x) / this.scale, axis.span);
    };
    over.onpointerup = () => {
      wasDragged = drag?.hasMoved;
      drag = null;
    };
    over.onclick = (event) => {
      if (event.detail > 1) return;
      pinnedBefore = pinned?.() ?? null;
      if (!wasDragged) pin(find(event));
    };
    over.onpointercancel = () => (drag = null);
    over.onpointerleave = () => point(null);
    over.ondblclick = (event) => {
      if (pinnedBefore !== null) pin(pinnedBefore);
      axis.zoom(0.25, this.value(event.offsetX));
    };
    over.onwheel = (event) => {
      // A plain wheel is left to scroll the page.
      if (event.ctrlKey || event.metaKey)
        axis.zoom(Math.exp(clamp(event.deltaY, -40, 40) / 100), this.value(event.offsetX));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
        axis.show(axis.from + event.deltaX / this.scale, axis.span);
      else return;
      event.preventDefault();
    };
  }

  invalidate() {
    this.frame ||= requestAnimationFrame(() => this.draw());
  }

  draw() {
    this.frame = 0;
    this.width = this.element.clientWidth;
    this.paint(this.pen(this.under), this);
    this.remark();
  }

  remark() {
    if (this.mark) this.mark(this.clip(this.pen(this.over)), this);
  }

  /** Clears a canvas, and gives a context that counts in CSS pixels. */
  pen(canvas) {
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    return Object.assign(pen, { font: `11px ${getComputedStyle(document.body).fontFamily}`, textBaseline: "middle" });
  }

  /** Keeps all that follows off the labels. */
  clip(pen) {
    pen.beginPath();
    pen.rect(GUTTER - 1, 0, this.width - GUTTER - MARGIN + 2, this.height);
    pen.clip();
    return pen;
  }

  /** Writes in the gutter, narrowing what would not fit. */
  label(pen, text, y, tint = "ink") {
    Object.assign(pen, { textAlign: "right", fillStyle: colour(tint) }).fillText(text, GUTTER - 14, y, GUTTER - 14);
  }

  /** Numbers the axis along the bottom. */
  rule(pen, title) {
    const { from, span } = this.axis;
    this.label(pen, title, this.height - 8, "faint");
    for (const tick of ticks(from, from + span, this.width / 110)) {
      box(pen, "faint", Math.round(this.x(tick)), this.height - 19, 1, 4);
      write(pen, figure(tick), this.x(tick), this.height - 8, "center", "faint");
    }
  }
}

function write(pen, text, x, y, align, tint) {
  Object.assign(pen, { textAlign: align, fillStyle: colour(tint) }).fillText(text, x, y);
}

function box(pen, tint, x, y, width, height) {
  pen.fillStyle = colour(tint);
  pen.fillRect(x, y, width, height);
}

function stroke(pen, tint, points, width = 1, dashes = []) {
  Object.assign(pen, { strokeStyle: colour(tint), lineWidth: width, lineJoin: "round" }).setLineDash(dashes);
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.stroke();
  pen.setLineDash([]);
}

function frame(pen, tint, x, y, width, height, thickness = 2, dashes = []) {
  Object.assign(pen, { strokeStyle: colour(tint), lineWidth: thickness }).setLineDash(dashes);
  pen.strokeRect(x - 1, y - 1, width + 2, height + 2);
  pen.setLineDash([]);
}

/** Adds to the path a curve that leaves one point downwards and reaches the other from above. */
function swerve(pen, fromX, fromY, toX, toY) {
  const middle = (fromY + toY) / 2;
  pen.moveTo(fromX, fromY);
  pen.bezierCurveTo(fromX, middle, toX, middle, toX, toY);
}
