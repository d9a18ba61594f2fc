// Runs before a page's own script, to catch its errors and to hand the result to the test.

const failures = [];
addEventListener("error", (event) => failures.push(event.message));
addEventListener("securitypolicyviolation", (event) => failures.push(`the page loads ${event.blockedURI}`));

const all = (selector) => [...document.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

function check(holds, what) {
  if (!holds) throw new Error(`not so: ${what}`);
}

function same(found, expected, what) {
  const [first, second] = [found, expected].map((value) => JSON.stringify(value));
  check(first === second, `${what} is ${first}, and should be ${second}`);
}

/** Waits for something that the page does later. */
async function until(holds, what) {
  for (let tries = 0; tries < 400 && !holds(); tries++) await pause(50);
  check(holds(), what);
}

/** Chooses an entry of a drop-down list. */
function select(list, index) {
  list.selectedIndex = index;
  list.dispatchEvent(new Event("change"));
}

async function act(actions) {
  await actions().catch((error) => failures.push(`${error}`));
  all("script").forEach((script) => script.remove());
  const result = `RESULT ${JSON.stringify([failures, document.documentElement.outerHTML])} END`;
  // Firefox writes `dump` to its output, and Chromium the console.
  if (window.dump) dump(`${result}\n`);
  else console.log(result);
}
