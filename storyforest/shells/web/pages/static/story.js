// Choosing and unfolding events, by pointer or by keyboard. A standalone file has every panel in a <template>.
"use strict";

const panel = document.getElementById("panel");
const rowOf = (id) => document.getElementById(`row-${id}`);
const shown = () => panel.firstElementChild.dataset.shows;
const STOPS = ".event, .fold summary"; // What the arrow keys move through.

// The folds that must be open for a row, or the summary of another fold, to show.
function foldsAround(stop) {
  const fold = stop?.closest("li").closest("details");
  return fold ? [fold, ...foldsAround(fold)] : [];
}
const isFolded = (stop) => foldsAround(stop).some((fold) => !fold.open);
function reveal(stop) {
  for (const fold of foldsAround(stop)) fold.open = true;
}

// The list is one stop for Tab, however long it is.
function placeTabStop(wanted) {
  const stop = wanted && !isFolded(wanted) ? wanted : document.querySelector(".event");
  for (const each of all(STOPS)) each.tabIndex = each === stop ? 0 : -1;
}

function mark(id) {
  for (const marked of all("[data-event][aria-current]")) marked.removeAttribute("aria-current");
  for (const link of all(`:is(.events, .dots) [data-event="${id}"]`)) link.ariaCurrent = "true";
  placeTabStop(rowOf(id));
  for (const line of all(".lineage")) line.classList.remove("lineage");
  const lineTo = (id) => document.getElementById(`line-${id}`);
  for (let line = lineTo(id); line; line = lineTo(line.dataset.parent)) line.classList.add("lineage");
}

let wanted;
async function choose(id, href) {
  wanted = id;
  mark(id);
  for (const read of all(`[data-event="${id}"].new`)) read.classList.remove("new");
  for (const field of all(".menu [name=event][data-chosen]")) field.value = id;
  history.replaceState(null, "", href);
  let content = document.getElementById(`panel-${id}`)?.content.cloneNode(true);
  if (!content) {
    panel.ariaBusy = "true";
    const [response, page] = await fetchPage(`${href}&panel=1`).catch(() => []);
    if (wanted !== id) return;
    panel.ariaBusy = null;
    if (!response) return say(words.unreachable);
    if (!response.ok) return location.assign(href);
    content = page.body.firstElementChild;
  }
  localise(content);
  panel.replaceChildren(content);
  panel.scrollTop = 0;
}

function leavePanel() {
  panel.classList.remove("open");
  reveal(rowOf(shown()));
  rowOf(shown())?.focus();
}

document.addEventListener("click", (click) => {
  if (click.target.closest(".close")) {
    click.preventDefault();
    leavePanel();
  }
  if (click.target.matches("[href='#correct']")) {
    click.preventDefault();
    panel.querySelector("summary").focus();
  }
  if (click.target.closest("#unfold")) {
    const isOpening = !document.querySelector(".events > li > .fold > [open]");
    for (const fold of all(".fold > details")) fold.open = isOpening;
    placeTabStop(rowOf(shown()));
  }
  for (const menu of all(".menu[open]")) menu.open = menu.contains(click.target);
  const link = click.target.closest("[data-event]");
  if (!link || click.ctrlKey || click.metaKey || click.shiftKey) return;
  click.preventDefault();
  const row = rowOf(link.dataset.event);
  reveal(row);
  choose(link.dataset.event, link.getAttribute("href"));
  panel.classList.add("open");
  if (link === row && !click.detail) return panel.focus(); // By Enter.
  row?.focus({ preventScroll: Boolean(link.closest(".overview")) });
});

document.addEventListener("focusin", ({ target }) => target.matches(STOPS) && placeTabStop(target));

// Where the left and the right arrow lead. On a fold's summary they first close or open it.
function sideways(stop, isRight) {
  if (stop.dataset.event) {
    return isRight ? document.querySelector(`.event[data-parent="${stop.dataset.event}"]`) : rowOf(stop.dataset.parent);
  }
  const fold = stop.parentElement;
  if (fold.open !== isRight) {
    fold.open = isRight;
    return stop;
  }
  return isRight ? fold.querySelector(".event") : fold.closest("li").querySelector(":scope > .event");
}

document.addEventListener("keydown", (press) => {
  if (press.key === "Escape") {
    for (const menu of all(".menu[open]")) menu.open = false;
    if (panel.classList.contains("open") || panel.contains(press.target)) leavePanel();
  }
  if (!press.target.matches(STOPS) || press.altKey || press.ctrlKey || press.metaKey) return;
  const stops = all(STOPS).filter((stop) => !isFolded(stop));
  const at = stops.indexOf(press.target);
  const next = ["ArrowLeft", "ArrowRight"].includes(press.key)
    ? sideways(press.target, press.key === "ArrowRight")
    : { ArrowDown: stops[at + 1], ArrowUp: stops[at - 1], Home: stops[0], End: stops.at(-1) }[press.key];
  if (!next) return;
  press.preventDefault();
  reveal(next);
  next.focus();
  if (next.dataset.event) choose(next.dataset.event, next.getAttribute("href"));
});

function tidy() {
  mark(shown());
  // Which events share a day depends on the reader's zone.
  let last;
  for (const day of all(".events > li > .event .when time")) {
    day.classList.toggle("unseen", day.textContent === last);
    last = day.textContent;
  }
}

tidy();
rowOf(location.hash.slice(1))?.click();
if (panel.classList.contains("open")) rowOf(shown())?.scrollIntoView({ block: "nearest" });
