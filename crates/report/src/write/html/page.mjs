// The script of a report's page. It filters the cases and the tests by what the reader types, and
// makes table rows of the tests that pass the filter. Text only ever goes into `textContent`.

/** @typedef {[number: number, outcome: string, about: string, formula: string]} Test */
/** @typedef {[description: string, testIndices: number[]]} Case */

// How many rows are added at a time. A row for every test of a large suite would make typing slow.
const ROWS_AT_A_TIME = 200;
const OUTCOMES_WORST_FIRST = ["failed", "undecided", "unjudged", "skipped", "passed"];

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {{ tests: Test[], cases: Case[] }} */
const { tests, cases } = JSON.parse(element("data").textContent ?? "");
const searchTexts = tests.map((test) => test.join(" ").toLowerCase());

/** @param {number} index */
const outcomeOf = (index) => tests[index][1];
/** @param {number} index */
const rankOf = (index) => OUTCOMES_WORST_FIRST.indexOf(outcomeOf(index));
const sortedIndices = [...tests.keys()].sort((left, right) => rankOf(left) - rankOf(right));

/**
 * The case that the reader has clicked on. Its tests are listed whatever has been typed.
 * @type {Case | undefined}
 */
let chosenCase;
/**
 * The tests that pass the filter. Only the first of them may have rows yet.
 * @type {number[]}
 */
let matchingIndices = [];

function showMoreRows() {
  const rows = element("rows");
  const shownCount = rows.children.length;

  for (const index of matchingIndices.slice(shownCount, shownCount + ROWS_AT_A_TIME)) {
    const row = rows.appendChild(document.createElement("tr"));
    for (const value of tests[index]) {
      row.insertCell().appendChild(document.createElement("span")).textContent = String(value);
    }
    row.cells[1].children[0].className = outcomeOf(index);
  }
  element("more").hidden = rows.children.length === matchingIndices.length;
}

function applyFilter() {
  const words = element("filter").value.toLowerCase().split(/\s+/);
  /** @param {string} text */
  const hasAllWords = (text) => words.every((word) => text.includes(word));

  for (const row of document.querySelectorAll(".cases tbody tr")) {
    row.toggleAttribute("hidden", !hasAllWords(row.textContent?.toLowerCase() ?? ""));
  }

  const wantedOutcome = element("outcome").value;
  const testsOfCase = chosenCase && new Set(chosenCase[1]);
  matchingIndices = sortedIndices.filter((index) => {
    if (wantedOutcome && outcomeOf(index) !== wantedOutcome) {
      return false;
    }
    return testsOfCase ? testsOfCase.has(index) : hasAllWords(searchTexts[index]);
  });

  element("count").textContent = `${matchingIndices.length} of ${tests.length}`;
  element("case").textContent = `${chosenCase?.[0]} ×`;
  element("case").hidden = !chosenCase;
  element("rows").replaceChildren();
  showMoreRows();
}

/** @param {Case | undefined} newCase */
function chooseCase(newCase) {
  chosenCase = newCase;
  applyFilter();
}

element("filter").addEventListener("input", () => chooseCase(undefined));
element("outcome").addEventListener("change", applyFilter);
element("case").addEventListener("click", () => chooseCase(undefined));
element("more").addEventListener("click", showMoreRows);
for (const link of document.querySelectorAll("[data-case]")) {
  link.addEventListener("click", () => chooseCase(cases[Number(link.getAttribute("data-case"))]));
}
applyFilter();
