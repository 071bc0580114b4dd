// Filters the page, and makes rows of the tests that pass the filter, a batch at a time.

const BATCH = 200;

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {{ tests: [number, string, string, string][], cases: [string, number[]][] }} */
const { tests, cases } = JSON.parse(element("data").textContent ?? "");
const texts = tests.map((test) => test.join(" ").toLowerCase());
const order = ["failed", "undecided", "unjudged", "skipped", "passed"];
const all = [...tests.keys()].sort(
  (one, other) => order.indexOf(tests[one][1]) - order.indexOf(tests[other][1]),
);

/** @type {[string, number[]] | undefined} */
let chosen;
/** @type {number[]} */
let matching = [];

function showMore() {
  const rows = element("rows");
  for (const at of matching.slice(rows.children.length, rows.children.length + BATCH)) {
    const row = rows.appendChild(document.createElement("tr"));
    for (const value of tests[at]) {
      row.insertCell().appendChild(document.createElement("span")).textContent = String(value);
    }
    row.cells[1].children[0].className = tests[at][1];
  }
  element("more").hidden = rows.children.length === matching.length;
}

function filter() {
  const words = element("filter").value.toLowerCase().split(/\s+/);
  /** @param {string} text */
  const fits = (text) => words.every((word) => text.includes(word));
  const [outcome, own] = [element("outcome").value, chosen && new Set(chosen[1])];
  for (const row of document.querySelectorAll(".cases tbody tr")) {
    row.toggleAttribute("hidden", !fits(row.textContent?.toLowerCase() ?? ""));
  }
  matching = all.filter(
    (at) => (own ? own.has(at) : fits(texts[at])) && (!outcome || tests[at][1] === outcome),
  );
  element("count").textContent = `${matching.length} of ${tests.length}`;
  element("case").textContent = `${chosen?.[0]} ×`;
  element("case").hidden = !chosen;
  element("rows").replaceChildren();
  showMore();
}

/** @param {[string, number[]]} [next] */
function choose(next) {
  chosen = next;
  filter();
}

element("filter").addEventListener("input", () => choose());
element("outcome").addEventListener("change", filter);
element("case").addEventListener("click", () => choose());
element("more").addEventListener("click", showMore);
for (const link of document.querySelectorAll("[data-case]")) {
  link.addEventListener("click", () => choose(cases[Number(link.getAttribute("data-case"))]));
}
filter();
