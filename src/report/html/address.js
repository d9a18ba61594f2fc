// Keeps the address and the reader's place in step, so that a link or a reload leads back to it.

/** In milliseconds. Browsers limit how often a page may change its address. */
const ADDRESS_PAUSE = 350;

function functionNames() {
  const { report, diff, comparison } = data;
  return (report ?? diff)?.functions.map(({ name }) => name) ?? [...new Set(comparison?.rankings.map((it) => it.function))];
}

/** The function of the first finding, else the first kernel. */
function openingFunction() {
  return data.links?.[0]?.position ?? Math.max(data.report?.functions.findIndex((it) => it.is_kernel) ?? 0, 0);
}

/** Empty for the page as it opens. */
function presentAddress() {
  const place = { finding: view.finding, instruction: kernel?.pinned, point: view.point?.join(",") };
  const known = Object.entries(place).filter(([, value]) => value != null);
  if (!known.length && view.function === openingFunction()) return "";
  return `#${new URLSearchParams([["function", view.function], ...known])}`;
}

/** The first change is written at once, and the last of a quick run after a pause. */
function writeAddress() {
  const address = presentAddress();
  // In a notebook's frame, the page has no address of its own.
  if (writeAddress.timer || address === location.hash || location.protocol === "about:") return;
  history.replaceState(null, "", address || location.href.split("#")[0]);
  writeAddress.timer = setTimeout(() => {
    writeAddress.timer = null;
    writeAddress();
  }, ADDRESS_PAUSE);
}

/** Shows the place that the address names. Of a place that the page lacks, it shows as much as there is. */
function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const [index, finding, id] = ["function", "finding", "instruction"].map((key) => parseInt(address.get(key)));
  const isKnown = index in functionNames();
  const point = data.comparison?.rankings.find(({ point }) => point.length && point.join(",") === address.get("point"));
  const choices = {
    function: isKnown ? index : openingFunction(),
    finding: data.links?.[finding] ? finding : null,
    point: point?.point,
  };
  // Until the instruction is pinned, the place is not yet the one that the address names.
  clearTimeout(writeAddress.timer);
  writeAddress.timer = true;
  choose(choices, null);
  if (kernel?.picture.instructions[id] && (isKnown || Number.isNaN(index))) go(id);
  writeAddress.timer = null;
  writeAddress();
}
