"use strict";
// Sorting, filters and jumping. Nothing here writes HTML, so users' text stays text.

const byId = (id) => document.getElementById(id);
const texts = byId("texts");

// The table of documents, which the page of `kuz serve` lacks

const table = byId("documents");
let rowsShown = table?.querySelectorAll("tbody tr:not([hidden])").length;

function showRows(rows) {
  rows.forEach((row, index) => { row.hidden = index >= rowsShown; });
}

function sortBy(header) {
  const isNumber = header.classList.contains("number");
  const before = header.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : isNumber;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const compare = isNumber ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[header.cellIndex];
    return { row, key: isNumber ? Number(cell.dataset.value) : cell.textContent };
  });
  keyed.sort((a, b) => (descending ? -1 : 1) * compare(a.key, b.key));
  const rows = keyed.map(({ row }) => row);
  showRows(rows);
  table.tBodies[0].replaceChildren(...rows);
}

for (const header of table?.tHead.rows[0].cells ?? []) {
  header.addEventListener("click", () => sortBy(header));
}
byId("all-rows")?.addEventListener("click", (event) => {
  const rows = [...table.tBodies[0].rows];
  const firstNew = rows[rowsShown];
  rowsShown = rows.length;
  showRows(rows);
  event.target.remove();
  firstNew.querySelector("a")?.focus();
});

// The filters

// A cue's last <mark> stands for it. Its other parts are the elements with the same `data-cue`.
const cues = [...texts.querySelectorAll("mark[data-p]")];
let shownCues = cues.filter((cue) => !cue.classList.contains("off"));
let current = null;

const sentenceOf = (cue) => cue.closest(".marked");
const partsOf = (cue, selector = "") =>
  [...sentenceOf(cue).querySelectorAll(`${selector}[data-cue="${cue.dataset.cue}"]`)];

function applyFilters() {
  const kinds = new Set([...byId("kinds").querySelectorAll(":checked")].map((box) => box.value));
  const least = byId("least").valueAsNumber;
  shownCues = cues.filter((cue) => {
    const isShown = kinds.has(cue.dataset.kind) && Number(cue.dataset.p) >= least;
    if (isShown === cue.classList.contains("off")) {
      for (const part of partsOf(cue)) part.classList.toggle("off", !isShown);
    }
    return isShown;
  });
  byId("least-value").textContent = least.toFixed(2);
  texts.classList.toggle("no-scopes", !byId("scopes").checked);
  texts.classList.toggle("only", byId("only").checked);
  if (byId("only").checked) markShownSentences();
  describe(shownCues.includes(current) ? current : null);
}

// Gives the class `shown` to each sentence that has a cue left, and to its page's or row's label.
function markShownSentences() {
  const sentences = new Set(shownCues.map(sentenceOf));
  let place = null;
  for (const element of texts.querySelectorAll("article, .place, .marked")) {
    element.classList.toggle("shown", sentences.has(element));
    if (!element.classList.contains("marked")) place = element;
    else if (sentences.has(element)) place.classList.add("shown");
  }
}

byId("controls").addEventListener("input", applyFilters);

// From cue to cue

function describe(cue) {
  const total = shownCues.length.toLocaleString("en");
  CSS.highlights?.delete("scope");
  texts.querySelector(".current")?.classList.remove("current");
  cue?.classList.add("current");
  if (!cue) {
    byId("status").textContent = `${total} ${total === "1" ? "cue" : "cues"} marked`;
    return;
  }
  const number = (shownCues.indexOf(cue) + 1).toLocaleString("en");
  const source = cue.closest("article").querySelector("h2")?.textContent.split(/[/\\]/).pop();
  const place = source === undefined ? "" : `, in ${source}`;
  byId("status").textContent =
    `${number} of ${total}: ${cue.dataset.kind}, probability ${cue.dataset.p}${place}`;
  const [open, close] = partsOf(cue, "span");
  if (open && CSS.highlights && byId("scopes").checked) {
    const scope = new Range();
    scope.setStartAfter(open);
    scope.setEndBefore(close);
    CSS.highlights.set("scope", new Highlight(scope));
  }
}

function select(cue) {
  current = cue;
  cue.tabIndex = -1;
  cue.focus({ preventScroll: true });
  describe(cue);
}

// Goes on from the current cue or document, and starts again after the last cue.
function jump(step) {
  if (!shownCues.length) return;
  let index = shownCues.indexOf(current);
  if (index >= 0) {
    index += step;
  } else if (current) {
    const follows = (cue) => current.compareDocumentPosition(cue) & Node.DOCUMENT_POSITION_FOLLOWING;
    index = Math.max(shownCues.findIndex(follows), 0) + Math.min(step, 0);
  } else {
    index = Math.min(step, 0);
  }
  const button = document.activeElement.closest("#jump button");
  select(shownCues.at(index % shownCues.length));
  button?.focus({ preventScroll: true }); // So that Enter or Space jumps again.
  scrollToCurrent("center");
}

// Text gets its true height only as it comes into sight, so the scroll is repeated for a few frames.
function scrollToCurrent(block, frames = 4) {
  current.scrollIntoView({ block });
  if (frames) requestAnimationFrame(() => scrollToCurrent(block, frames - 1));
}

byId("next").addEventListener("click", () => jump(1));
byId("previous").addEventListener("click", () => jump(-1));
document.addEventListener("keydown", (event) => {
  if (event.target.matches("textarea")) return;
  const step = { n: 1, p: -1 }[event.key];
  if (step && !event.ctrlKey && !event.metaKey && !event.altKey) jump(step);
});
texts.addEventListener("click", (event) => {
  const part = event.target.closest("mark:not(.off)");
  if (part) select(partsOf(part, "mark").pop());
});
table?.addEventListener("click", (event) => {
  if (!event.target.hash) return;
  current = byId(event.target.hash.slice(1));
  scrollToCurrent("start");
});

describe(null);
