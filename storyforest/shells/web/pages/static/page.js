// What every page does: it shows the reader's time, and keeps its [data-live] parts up to date.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

const DAY = { month: "short", day: "numeric" };
const CLOCK = { hour: "2-digit", minute: "2-digit" };
const STYLES = { day: DAY, clock: CLOCK, date: { ...DAY, year: "numeric" }, hour: { ...DAY, ...CLOCK } };
STYLES.full = { ...STYLES.date, ...CLOCK };
STYLES.calendar = { ...STYLES.date, timeZone: "UTC" }; // A day that is the same in every zone.
const language = document.documentElement.lang;
const locale = navigator.languages.find((tag) => tag.startsWith(language.slice(0, 2))) ?? language;
const formats = Object.fromEntries(
  Object.entries(STYLES).map(([name, style]) => [name, new Intl.DateTimeFormat(locale, style)]),
);

function localise(within) {
  for (const time of all("[data-time]", within)) {
    time.textContent = formats[time.dataset.time].format(new Date(time.getAttribute("datetime")));
  }
  for (const input of all("input[name=zone]", within)) input.value ||= zone;
  const names = new Intl.DisplayNames(locale, { type: "language" });
  for (const each of all("[data-language]", within)) each.textContent = names.of(each.dataset.language);
  const regions = new Intl.DisplayNames(locale, { type: "region" });
  for (const each of all("[data-region]", within)) each.textContent = regions.of(each.dataset.region);
}

const words = document.getElementById("words").dataset;
const notice = document.getElementById("notice");

// Leaves a value for the next page in this tab, which takes it with `carried`.
const carry = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));
function carried(name) {
  const value = JSON.parse(sessionStorage.getItem(name));
  sessionStorage.removeItem(name);
  return value;
}

// The notice stays until it is dismissed. With a correction, it offers to undo that.
let said = "";
function say(text, correction = {}) {
  said = text && [text, correction];
  if (isLeaving) carry("notice", said);
  const undo = notice.querySelector("form");
  notice.firstElementChild.textContent = text;
  undo.hidden = !correction.id;
  undo.correction.value = correction.id ?? "";
  undo.dataset.says = correction.action === "delete_article" ? "unblocked" : "";
  undo.querySelector("output").value = "";
}
notice.querySelector(".dismiss").addEventListener("click", () => say(""));

// For a move that the reader did not ask for, so the notice comes along. Without an address it reloads.
let isLeaving = false;
function leave(address) {
  if (isLeaving) return;
  isLeaving = true;
  carry("notice", said);
  if (address) location.replace(address);
  else location.reload();
}

const api = (path, query = {}) => {
  const url = new URL(document.body.dataset.api, location);
  url.pathname += path;
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  return url;
};

let token; // For writing, if the one that opened the page only reads. It is forgotten with the page.
async function write(path, request, askForToken) {
  const headers = { "Content-Type": "application/json", ...request.headers };
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(api(path), { method: "POST", ...request, headers });
  if ([401, 403].includes(response.status) && (token = prompt(askForToken))) return write(path, request, askForToken);
  return response;
}

// Why a write was refused, in a reader's words. Only the server's objections to what was sent are passed on.
function refusal(response, answer, forbidden) {
  if (!response) return words.unreachable;
  if ([409, 422].includes(response.status) && answer?.detail) return answer.detail;
  return { 401: forbidden, 403: forbidden, 404: words.vanished }[response.status] ?? words.busy;
}

// What a page adds to a refresh. `beforeReplacing` returns what to do afterwards.
const live = { headers: () => ({}), beforeReplacing: () => () => {}, beforeLeaving: async () => {} };

async function fetchPage(url, headers) {
  const response = await fetch(new URL(url, location.href), { headers });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  localise(page);
  return [response, page];
}

// Work in progress is left alone: an open correction, a click, or text that the reader has selected.
const isInUse = (part) =>
  part.querySelector(".corrections details[open], a:active") ||
  (!getSelection().isCollapsed && getSelection().containsNode(part, true));

let stale = false;
let refreshes = 0;
async function refresh() {
  const [asked, turn] = [location.href, ++refreshes];
  const [response, page] = await fetchPage(asked, live.headers());
  if (turn !== refreshes || isLeaving) return;
  if (location.href !== asked) return refresh();
  if (response.status === 404) return leave();
  if (!response.ok) throw new Error(response.statusText);
  if (new URL(response.url).pathname !== location.pathname) {
    await live.beforeLeaving(response.url);
    return leave(response.url);
  }
  if (response.redirected) history.replaceState(null, "", response.url);
  const focused = document.activeElement;
  const isFocused = (each) =>
    focused.id ? each.id === focused.id : focused.href && each.getAttribute("href") === focused.getAttribute("href");
  const afterwards = live.beforeReplacing(page);
  for (const part of all("[data-live]")) {
    if (isInUse(part)) {
      stale = true;
      continue;
    }
    const hadFocus = part.contains(focused);
    part.replaceChildren(...page.getElementById(part.id).childNodes);
    if (hadFocus) (all("a, [id]", part).findLast(isFocused) ?? part).focus({ preventScroll: true });
  }
  document.title = page.title;
  afterwards();
}

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// One refresh at a time, with a rest after each, however fast the changes come.
let refreshing = false;
async function catchUp() {
  stale = true;
  if (refreshing || document.hidden) return;
  refreshing = true;
  while (stale && !document.hidden) {
    const started = performance.now();
    stale = false;
    const failed = await refresh().then(() => false, () => true);
    document.getElementById("offline").hidden = !failed;
    stale ||= failed;
    await pause(Math.max(failed ? 5000 : 1500, 5 * (performance.now() - started)));
  }
  refreshing = false;
}

// A browser has six connections to a server, so a hidden tab gives its own up.
let changes;
function listen(address) {
  changes?.close();
  if (!document.hidden) {
    changes = new EventSource(address);
    changes.onmessage = catchUp;
    if (!address.searchParams.has("cursor")) changes.onopen = catchUp;
    changes.onerror = () => {
      catchUp();
      if (changes.readyState === EventSource.CLOSED) setTimeout(listen, 5000, address);
    };
  }
  // Only the first stream starts where the page was made. A later one starts now, with a refresh.
  address.searchParams.delete("cursor");
}

localise(document);
if (document.body.dataset.every) setInterval(catchUp, document.body.dataset.every * 1000);
if (document.body.dataset.changes) {
  const address = new URL(document.body.dataset.changes, location);
  listen(address);
  document.addEventListener("visibilitychange", () => listen(address));
}

// Empty fields stay out of the address.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.dataset.action) return;
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  if (!formData.has("since") && !formData.has("until")) formData.delete("zone");
}, true);
