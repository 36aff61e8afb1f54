// The search form: it completes the names of people and organisations, and points at a query's mistake.
"use strict";

const searchForm = document.querySelector("form.search");
const box = searchForm.querySelector("[name=q]");
const completions = searchForm.querySelector(".completions");
const TYPING_REST = 150; // Milliseconds.
const LONGEST_NAME = 60;

function completion({ id, name, article_count }) {
  const address = new URL(completions.dataset.to, location);
  address.pathname += encodeURIComponent(id);
  const link = Object.assign(document.createElement("a"), { href: address });
  link.append(name, " ", Object.assign(document.createElement("span"), { className: "note", textContent: article_count }));
  return link;
}

async function entitiesLike(text) {
  if (text.length < 2 || text.length > LONGEST_NAME) return [];
  const address = new URL(completions.dataset.from, location);
  address.searchParams.set("q", text);
  address.searchParams.set("limit", 6);
  const response = await fetch(address);
  return response.ok ? (await response.json()).items : [];
}

let keystrokes = 0;
function closeCompletions() {
  keystrokes++; // So that an answer which is on its way does not open them again.
  completions.hidden = true;
}

box.addEventListener("input", async () => {
  const turn = ++keystrokes;
  await pause(TYPING_REST);
  if (turn !== keystrokes) return;
  const entities = await entitiesLike(box.value.trim()).catch(() => []);
  if (turn !== keystrokes) return;
  completions.replaceChildren(...entities.map(completion));
  completions.hidden = !entities.length;
});

box.parentElement.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1, Escape: 0 }[event.key];
  if (completions.hidden || event.isComposing || step === undefined) return;
  event.preventDefault();
  const stops = [box, ...completions.children];
  (step ? stops.at((stops.indexOf(event.target) + step) % stops.length) : box).focus();
  if (!step) closeCompletions();
});
box.parentElement.addEventListener("focusout", ({ currentTarget, relatedTarget }) => {
  if (!currentTarget.contains(relatedTarget)) closeCompletions();
});
// Some browsers give a clicked link no focus, and the list would close before the click.
completions.addEventListener("mousedown", (event) => event.preventDefault());

// A page that the browser has kept whole still holds what was typed to leave it.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  searchForm.reset();
  closeCompletions();
});

const mistaken = searchForm.querySelector("[data-character]");
if (mistaken) {
  const place = [...mistaken.value].slice(0, mistaken.dataset.character - 1).join("").length;
  mistaken.focus();
  mistaken.setSelectionRange(place, place);
}
