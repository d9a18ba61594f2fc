// What every part of a page uses. Text from the input reaches the document only as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);

/** Makes an element. `name` is a tag with classes, as in "span.chip". */
function element(name, properties, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  if (classes.length) made.classList.add(...classes);
  return fill(made, children);
}

/** Replaces an element's children. Lists are flattened, and what is absent or false is left out. */
function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity)) if (child != null && child !== false) parent.append(child);
  return parent;
}

/** `hint` is a text, or a text and controls. */
function panel(title, hint, ...children) {
  const [text, ...controls] = [hint].flat();
  const heading = element("div.heading", {}, element("h2", {}, title), element("span.hint", {}, text), controls);
  return element("section", {}, heading, children);
}

/** A drop-down list of [value, label] pairs. */
function menu(label, options, chosen, choose) {
  const list = element("select", { onchange: () => choose(options[list.selectedIndex][0]) });
  fill(
    list,
    options.map(([value, text]) => element("option", { selected: value === chosen }, text)),
  );
  return element("label", {}, label, " ", list);
}

function checkbox(label, checked, change) {
  const box = element("input", { type: "checkbox", checked, onchange: () => change(box.checked) });
  return element("label", {}, box, " ", label);
}

function table(headings, rows) {
  const row = (tag, cells) =>
    element(
      "tr",
      {},
      cells.map((cell) => element(tag, {}, cell)),
    );
  const body = element(
    "tbody",
    {},
    rows.map((cells) => row("td", cells)),
  );
  return element("div.table", {}, element("table", {}, element("thead", {}, row("th", headings)), body));
}

/** A number beside a bar that is `share` of its room long. */
function meter(share, text) {
  const bar = element("i", {});
  bar.style.width = `${100 * clamp(share, 0, 1)}%`;
  return element("span.meter", {}, element("b", {}, text), element("span", {}, bar));
}

const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const greatest = (values, floor = 0) => values.reduce((most, value) => Math.max(most, value), floor);
const figure = (value, digits = 0) => value.toLocaleString("en-US", { maximumFractionDigits: digits });
const percent = (share) => `${figure(100 * share)}%`;
const counted = (number, noun) => `${figure(number, 1)} ${noun}${number === 1 ? "" : "s"}`;
const spaced = (word) => word.replace(/[-_]/g, " ");
const shortNames = new Map(data.names);
const shortName = (symbol) => shortNames.get(symbol) ?? symbol;
const sourceText = (source) => source && `${source.file.split(/[/\\]/).at(-1)}:${source.line}`;
const phaseName = (phase) => ({ "pre-ra": "pre-RA", reentry: "re-entry", "post-ra": "post-RA" })[phase] ?? phase;

/** Writes a tuple such as `$vgpr4_vgpr5_vgpr6` as `$vgpr[4:6]`. */
const withRanges = (text) => text?.replace(/\$([a-z]+)(\d+)(?:_\1(\d+))+\b/g, "$$$1[$2:$3]");

/** Round numbers from `from` to `to`, about `count` of them. */
function ticks(from, to, count, least = 1) {
  const rough = Math.max((to - from) / count, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) => (first + index) * step);
}

const colours = new Map();

/** A colour of the style sheet, for a canvas. */
function colour(name) {
  if (!colours.has(name)) colours.set(name, getComputedStyle(document.body).getPropertyValue(`--${name}`).trim());
  return colours.get(name);
}

/** The colour of a class letter, and the part of a strip's height that it fills, so that shape tells it too. */
const LOOKS = {
  M: ["matrix", 0, 1],
  R: ["lds-read", 0, 0.62],
  W: ["lds-write", 0.38, 1],
  L: ["load", 0, 0.82],
  S: ["store", 0.18, 1],
  T: ["trans", 0.14, 0.86],
  v: ["vector", 0.26, 0.74],
  B: ["barrier", -0.1, 1.1],
  "|": ["barrier", -0.1, 1.1],
  w: ["wait", 0.55, 1],
};
const look = (letter) => LOOKS[letter] ?? ["other", 0.32, 0.68];
const SERIES = ["load", "matrix", "lds-read", "store", "trans", "lds-write"];

function chip(letter, tint = look(letter)[0]) {
  const made = element("span.chip", {}, letter ?? "·");
  made.style.background = `var(--${tint})`;
  if (tint === "barrier") made.style.color = "var(--panel)";
  return made;
}

function legend(letters) {
  const used = Object.entries(data.classes).filter(([letter]) => letters.has(letter));
  return element(
    "div.legend",
    {},
    used.map(([letter, name]) => element("span", {}, chip(letter), name)),
  );
}

/** Labelled lines of class letters, one above the other. Each may mark where it first leaves the top one. */
function orders(lines, marksDifference) {
  const line = ([label, letters]) => {
    const first = marksDifference ? [...letters].findIndex((letter, place) => letter !== lines[0][1][place]) : -1;
    const run = ({ 0: text, index }) => {
      const made = chip(text, look(text[0])[0]);
      if (index <= first && first < index + text.length)
        made.replaceChildren(text.slice(0, first - index), element("mark", {}, text[0]), text.slice(first - index + 1));
      return made;
    };
    return element(
      "div",
      {},
      element("span.hint", {}, label),
      letters ? [...letters.matchAll(/(.)\1*/g)].map(run) : "nothing",
    );
  };
  return element("div.orders", { tabIndex: 0 }, lines.map(line));
}

function change(ratio) {
  const text = `${ratio < 1 ? "−" : "+"}${(100 * Math.abs(ratio - 1)).toFixed(1)}%`;
  return element(ratio < 1 ? "span.good" : ratio > 1 ? "span.bad" : "span", {}, text);
}
