// Choosing an event, by pointer or by keyboard. A standalone file has every event's panel in a <template>.
"use strict";

const panel = document.getElementById("panel");
const rowOf = (id) => document.getElementById(`row-${id}`);
const shown = () => panel.firstElementChild.dataset.shows;

function mark(id) {
  for (const marked of all("[data-event][aria-current]")) marked.removeAttribute("aria-current");
  for (const link of all(`.events [data-event="${id}"], .overview [data-event="${id}"]`)) link.ariaCurrent = "true";
  // The list is one stop for Tab, however long it is.
  const stop = rowOf(id) ?? document.querySelector(".events a");
  for (const row of all(".events a")) row.tabIndex = row === stop ? 0 : -1;
  for (const line of all(".lineage")) line.classList.remove("lineage");
  for (let row = rowOf(id); row; row = rowOf(row.dataset.parent)) {
    document.getElementById(`line-${row.dataset.event}`)?.classList.add("lineage");
  }
}

let wanted;
async function choose(id, href) {
  wanted = id;
  mark(id);
  history.replaceState(null, "", href);
  let content = document.getElementById(`panel-${id}`)?.content.cloneNode(true);
  if (!content) {
    panel.ariaBusy = "true";
    const [response, page] = await fetchPage(`${href}&panel=1`).catch(() => []);
    if (wanted !== id) return;
    if (!response?.ok) return location.assign(href);
    content = page.body.firstElementChild;
  }
  localise(content);
  panel.replaceChildren(content);
  panel.ariaBusy = null;
  panel.scrollTop = 0;
}

function leavePanel() {
  panel.classList.remove("open");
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
  for (const menu of all(".menu[open]")) menu.open = menu.contains(click.target);
  const link = click.target.closest("[data-event]");
  if (!link || click.ctrlKey || click.metaKey || click.shiftKey) return;
  click.preventDefault();
  const row = rowOf(link.dataset.event);
  choose(link.dataset.event, link.getAttribute("href"));
  panel.classList.add("open");
  if (link === row && !click.detail) return panel.focus(); // By Enter.
  row?.focus({ preventScroll: Boolean(link.closest(".overview")) });
});

document.addEventListener("keydown", (press) => {
  if (press.key === "Escape") {
    for (const menu of all(".menu[open]")) menu.open = false;
    if (panel.classList.contains("open") || panel.contains(press.target)) leavePanel();
  }
  const rows = all(".events a");
  const at = rows.indexOf(press.target);
  if (at < 0 || press.altKey || press.ctrlKey || press.metaKey) return;
  const { event, parent } = press.target.dataset;
  const next = {
    ArrowDown: rows[at + 1],
    ArrowUp: rows[at - 1],
    ArrowLeft: rowOf(parent),
    ArrowRight: rows.find((row) => row.dataset.parent === event),
    Home: rows[0],
    End: rows.at(-1),
  }[press.key];
  if (!next) return;
  press.preventDefault();
  next.focus();
  choose(next.dataset.event, next.getAttribute("href"));
});

function tidy() {
  mark(shown());
  // Which events share a day depends on the reader's zone.
  let last;
  for (const day of all(".events .when time")) {
    day.classList.toggle("unseen", day.textContent === last);
    last = day.textContent;
  }
}

document.addEventListener("refreshed", tidy);
tidy();
const named = rowOf(location.hash.slice(1));
if (named) named.click();
if (panel.classList.contains("open")) rowOf(shown())?.scrollIntoView({ block: "nearest" });
