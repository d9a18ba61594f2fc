// Puts the page together, and keeps the reader's choices.

const main = document.querySelector("main");
const view = {
  function: 0,
  scope: "hot",
  showsAll: false,
  colouring: "class",
  file: null,
  hidden: new Set(["allocation", "post-RA"]),
};
/** The function on show, and all that draws on a canvas. */
let kernel = null;
let drawings = [];

/** What can have the focus, apart from the side panel, whose links depend on the instruction. */
const focusable = () =>
  [...document.querySelectorAll("input, select, button, summary, .scroller")].filter((it) => !it.closest("aside"));

/** Finds the place of the focus, and gives a function that puts it there in a page that is built anew. */
function keepFocus() {
  const focused = document.activeElement;
  if (focused?.closest("aside")) return () => document.querySelector("aside")?.focus({ preventScroll: true });
  const alike = () => focusable().filter((other) => other.tagName === focused?.tagName);
  const index = alike().indexOf(focused);
  return () => alike()[index]?.focus({ preventScroll: true });
}

/** Builds the page anew. Where it still has the same rows, they keep their zoom and their scroll position. */
function choose(choices, pinned = kernel?.pinned ?? null) {
  const restoreFocus = keepFocus();
  const hasSameRows = ["function", "scope", "showsAll", "along"].every((key) => !(key in choices));
  const earlier = hasSameRows ? drawings : [];
  const { scrollY } = window;
  Object.assign(view, choices);
  build();
  if (kernel?.has(pinned)) kernel.pin(pinned);
  scrollTo(0, scrollY);
  earlier.forEach((drawing, index) => {
    if (drawing instanceof Listing) drawings[index].scrollAs(drawing);
    else if (drawing.axis) drawings[index]?.axis?.show(drawing.axis.from, drawing.axis.span);
  });
  restoreFocus();
  writeAddress();
}

/** Pins an instruction, even one that the present choices hide. */
function go(id) {
  if (kernel.has(id)) return kernel.pin(id);
  const isHot = kernel.picture.columns.some((column) =>
    column.blocks.some((block) => block.is_hot && block.rows.some(([row]) => row === id)),
  );
  choose({ scope: isHot ? view.scope : "all", showsAll: view.showsAll || !kernel.letter(id) }, id);
}

function kernelPanels() {
  const summary = data.report.functions[view.function];
  kernel = new Kernel(data.pictures[view.function], summary, view);
  const finding = data.links?.[shownFinding()];
  if (finding?.position === view.function) kernel.flagged = new Set(finding.identities);
  kernel.watchers.push(writeAddress);
  const axis = new Axis(kernel.length);
  const phases = phasesPlot(kernel, axis);
  const file = view.file ?? (summary.registers.vector + summary.registers.accumulator ? "vector" : "scalar");
  const pressure = kernel.columns[0].rows[0]?.pressure && pressurePlot(kernel, axis, file);
  const tracks = splitStalls(timelineTracks(kernel));
  const timeline = timelinePlot(kernel, tracks);
  const listing = new Listing(
    kernel,
    kernel.columns.filter((column) => !view.hidden.has(column.name)),
  );
  drawings.push(phases, ...(pressure ? [pressure.plot] : []), timeline, listing);

  const letters = new Set(kernel.columns.flatMap((column) => column.rows.map((row) => kernel.letter(row.id))));
  const hasGroups = kernel.columns.some((column) => column.groups.length);
  const hasLate = kernel.columns.some((column) => column.late.size);
  const zoom = (plot) => plot.axis.buttons(() => plot.locate(kernel.pinned));
  const controls = (...children) => element("div.controls", {}, children);
  const toggle = ({ name }) =>
    checkbox(name, !view.hidden.has(name), (isShown) => {
      view.hidden[isShown ? "delete" : "add"](name);
      choose({});
    });
  const panels = element(
    "div.panels",
    {},
    panel(
      "Phases",
      "Ctrl + wheel or a double click zooms; dragging pans",
      controls(
        menu(
          "Show",
          [
            ["hot", summary.estimate.is_loop ? "the hot loop" : "the main path"],
            ["all", "the whole function"],
          ],
          view.scope,
          (scope) => choose({ scope }),
        ),
        hasGroups &&
          menu(
            "Colour by",
            [
              ["class", "class"],
              ["group", "group"],
            ],
            view.colouring,
            (colouring) => choose({ colouring }),
          ),
        checkbox("directives and markers", view.showsAll, (showsAll) => choose({ showsAll })),
        zoom(phases),
      ),
      phases.element,
      controls(
        view.colouring === "class"
          ? legend(letters)
          : element(
              "span.hint",
              {},
              "Six colours repeat along each pipeline; grey is in no group. Zoom in for the groups' numbers.",
            ),
        hasLate && element("span.bad", {}, "▲ out of order"),
      ),
      pressure && [
        controls(
          element("h2", {}, "Register pressure"),
          menu(
            "",
            [
              ["vector", "vector and accumulator"],
              ["scalar", "scalar"],
            ],
            file,
            (file) => choose({ file }),
          ),
          pressure.legend,
        ),
        pressure.plot.element,
      ],
    ),
    panel(
      "Timeline (estimate)",
      [
        summary.estimate.waves > 1
          ? "wave 0; the thin bars are the other waves"
          : "what each unit does, and why the wave stalls",
        zoom(timeline),
      ],
      timeline.element,
    ),
    panel(
      "Instructions",
      ["click one to line it up in every phase; ↑ and ↓ step", controls(kernel.columns.map(toggle))],
      listing.element,
    ),
  );
  return element("div.kernel", {}, panels, inspector(kernel, tracks, go));
}

/** Goes to an instruction of a finding, in whichever function it is. */
function showFinding(finding, id) {
  choose({ finding, function: data.links[finding].position }, null);
  go(id);
  document.querySelector(".kernel").scrollIntoView();
  document.querySelector("aside").focus({ preventScroll: true });
}

const showFunction = (index) => choose({ function: index, finding: null }, null);

function runPanels({ report, explanation, stale }) {
  const summary = report.functions[view.function];
  return [
    warnings(report.warnings),
    report.functions.length > 1 && functionsPanel(report.functions, showFunction),
    summary && [provenance(report, summary), headline(summary), conditionsLine(summary), loopsPanel(summary)],
    summary?.trace && measuredPanel(summary.trace, report.calibration),
    explanation && [
      findingsPanel(explanation.findings, showFinding),
      requestsPanel(explanation.regions.filter((region) => region.function === summary.name)),
    ],
    summary && kernelPanels(),
    summary?.listing && assemblyPanel(summary),
    topFinding(report),
    reusePanel(report.policy, report.reuse, stale),
  ];
}

function build() {
  drawings = [];
  const { report, comparison, study, diff } = data;
  const names = functionNames();
  const labels = names.map(shortName);
  const isInTitle = labels[0] === document.querySelector("h1").textContent;
  fill(
    document.getElementById("choices"),
    names.length > 1
      ? menu("Function", [...labels.entries()], view.function, showFunction)
      : !isInTitle && element("b", { title: names[0] ?? "" }, labels[0]),
    report && element("span.tag", {}, report.target),
    report?.compiler && element("span.tag", {}, report.compiler),
  );
  fill(
    main,
    report && runPanels(data),
    comparison && [warnings(comparison.warnings), comparePanels(comparison, names[view.function])],
    data.summary && summaryPanel(comparison.contenders, data.summary),
    study && reentryPanels(data),
    diff && diffPanels(diff, view.function),
  );
  redraw();
}

function redraw() {
  colours.clear();
  for (const drawing of drawings) drawing.draw();
}

function start() {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const setTheme = (isDark) => {
    document.documentElement.classList.toggle("dark", isDark);
    redraw();
  };
  setTheme(dark.matches);
  dark.onchange = () => setTheme(dark.matches);
  document.getElementById("theme").onclick = () => setTheme(!document.documentElement.classList.contains("dark"));
  addEventListener("resize", redraw);
  addEventListener("keydown", (event) => event.key === "Escape" && kernel?.pin(null));
  addEventListener("hashchange", followAddress);
  followAddress();
}

start();
