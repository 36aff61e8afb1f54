// A story changes while it is read. This keeps the reader's place, folds and colours, and says what has changed.
"use strict";

const MAX_KEPT = 200; // Their ids must fit in a header.
const MAX_TRACED = 3;
const COLOURS = [1, 2, 3, 4, 5, 6, 7].map((number) => `b${number}`);
const colourOf = (element) => COLOURS.find((colour) => element?.classList.contains(colour));
const pathOf = (address) => new URL(address, location).pathname;

// The server numbers branches by their start. Each takes back the colour that most of its events had.
function keepColours(page) {
  const votes = all(".event", page).map((row) => [colourOf(row), colourOf(document.getElementById(row.id))]);
  const pairs = Object.values(Object.groupBy(votes.filter(([now, before]) => now && before), String));
  const likeliest = pairs.sort((a, b) => b.length - a.length).map(([pair]) => pair);
  const others = COLOURS.flatMap((now) => COLOURS.map((free) => [now, free]));
  const kept = new Map();
  for (const [now, before] of [...likeliest, ...others]) {
    if (!kept.has(now) && ![...kept.values()].includes(before)) kept.set(now, before);
  }
  for (const each of all(`:is(.overview, .events) :is(.${COLOURS.join(", .")})`, page)) {
    each.classList.replace(colourOf(each), kept.get(colourOf(each)));
  }
}

// An event is new, or has a new article, until it is chosen.
function markNews(page) {
  for (const row of all(".event", page)) {
    const before = document.getElementById(row.id);
    if (!before || before.matches(".new") || Number(row.dataset.articles) > Number(before.dataset.articles)) {
      for (const link of all(`:is(.events, .dots) [data-event="${row.dataset.event}"]`, page)) link.classList.add("new");
    }
  }
  if (page.querySelector("[data-shows]").dataset.shows !== shown()) return;
  const read = new Set(all("[data-article]:not(.new)").map((item) => item.dataset.article));
  for (const item of all("[data-article]", page)) item.classList.toggle("new", !read.has(item.dataset.article));
}

// Returns a function that, once the page is replaced, puts the row being read back where it was on the screen.
function holdPlace(page) {
  for (const summary of all(".fold summary", page)) {
    summary.parentElement.open = document.getElementById(summary.id)?.parentElement.open;
  }
  const isInView = (row) => row.getBoundingClientRect().bottom > 0 && row.getBoundingClientRect().top < innerHeight;
  const held = [...all(".event:focus"), ...all(".event:hover"), ...all(".event[aria-current]"), ...all(".event")].find(
    (row) => page.getElementById(row.id) && !isFolded(row) && isInView(row),
  );
  const [top, panelTop] = [held?.getBoundingClientRect().top, panel.scrollTop];
  reveal(held && page.getElementById(held.id));
  return () => {
    panel.scrollTop = panelTop;
    if (!held) return;
    const shift = document.getElementById(held.id).getBoundingClientRect().top - top;
    // A short page must grow, or it could not scroll that far.
    if (shift > 0) document.body.style.minHeight = `${scrollY + shift + innerHeight}px`;
    scrollBy(0, shift);
  };
}

function tell({ text, title, href }) {
  const link = Object.assign(document.createElement("a"), { textContent: title, href });
  document.getElementById("parting").replaceChildren(text, ...(href ? [" ", link] : []));
}

// An event's address leads to the story that has it now, cut at the same time as this one.
async function traceLeavers(page) {
  const gone = all(".event").filter((row) => !page.getElementById(row.id));
  if (all(".event", page).some((row) => !document.getElementById(row.id))) tell({ text: "" }); // They may be back.
  for (const row of gone.slice(0, MAX_TRACED)) {
    const [response, other] = await fetchPage(row.href).catch(() => []);
    if (response?.ok && pathOf(response.url) !== location.pathname) {
      return tell({ text: words.parted, title: other.querySelector("h1").textContent, href: response.url });
    }
  }
}

live.headers = () => ({
  "Storyforest-Shown": all(".events > li > .event").slice(0, MAX_KEPT).map((row) => row.dataset.event).join(),
});

live.beforeReplacing = (page) => {
  keepColours(page);
  markNews(page);
  traceLeavers(page);
  const restore = holdPlace(page);
  return () => {
    tidy();
    restore();
  };
};

// Either this story has merged into another, or only the chosen event has gone there.
live.beforeLeaving = async (address) => {
  const own = new URL(location);
  own.searchParams.delete("event");
  const [response, page] = await fetchPage(own);
  const title = page.querySelector("h1").textContent;
  const isMerged = !response.ok || pathOf(response.url) === pathOf(address);
  carry("parting", isMerged ? { text: words.merged } : { text: words.followed, title, href: own.href });
};

const parting = carried("parting");
if (parting) tell(parting);
