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
  // As a password, because a header cannot hold every character that can be pasted.
  if (token) headers.Authorization = `Basic ${btoa(String.fromCharCode(...new TextEncoder().encode(`:${token}`)))}`;
  const response = await fetch(api(path), { method: "POST", ...request, headers });
  if (![401, 403].includes(response.status)) return response;
  token = prompt(token ? words.retoken : askForToken)?.trim();
  return token ? write(path, request, askForToken) : response;
}

// Why a write was refused, in a reader's words. Only the server's objections to what was sent are passed on.
function refusal(response, answer, forbidden) {
  if (!response) return words.unreachable;
  if ([409, 422].includes(response.status) && answer?.detail) return answer.detail;
  return { 401: forbidden, 403: forbidden, 404: words.vanished }[response.status] ?? words.busy;
}

// What a page adds to a refresh. `beforeReplacing` returns what to do afterwards.
const live = { headers: () => ({}), beforeReplacing: () => () => {}, beforeLeaving: async () => {} };

const GIVE_UP = 60_000; // A line that has been cut may never say so.
async function fetchPage(url, headers) {
  const response = await fetch(new URL(url, location.href), { headers, signal: AbortSignal.timeout(GIVE_UP) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  localise(page);
  return [response, page];
}

// Says why the page may be out of date. Without a cause, it is up to date.
const offline = document.getElementById("offline");
function warn(cause, detail = "") {
  offline.hidden = !cause;
  for (const line of offline.children) line.hidden = line.dataset.cause !== cause;
  for (const each of all("span", offline)) if (each.textContent !== detail) each.textContent = detail;
}

// An error page of this server says what is wrong. Any other is a proxy's, which has not reached the server.
function refusalIn(response, page) {
  const detail = page.getElementById("cause")?.textContent;
  const isOwn = page.getElementById("words");
  const blame = isOwn ? ({ 401: "token", 403: "token", 503: "store" }[response.status] ?? "fault") : "server";
  return Object.assign(new Error(detail), { blame: response.status === 500 ? "fault" : blame });
}

// Work in progress is left alone: an open correction, a click, or text that the reader has selected.
const isSelected = (part) => !getSelection().isCollapsed && getSelection().containsNode(part, true);
const isInUse = (part) => part.querySelector(".corrections details[open], a:active") || isSelected(part);

let stale = false;
let refreshes = 0;
async function refresh() {
  const [asked, turn] = [location.href, ++refreshes];
  const [response, page] = await fetchPage(asked, live.headers());
  if (turn !== refreshes || isLeaving) return;
  if (location.href !== asked) return refresh();
  if (response.status === 404) return leave();
  if (!response.ok) throw refusalIn(response, page);
  if (new URL(response.url).pathname !== location.pathname) {
    await live.beforeLeaving(response.url);
    return leave(response.url);
  }
  if (response.redirected) history.replaceState(null, "", response.url);
  const focused = document.activeElement;
  const isFocused = (each) =>
    focused.id ? each.id === focused.id : focused.href && each.getAttribute("href") === focused.getAttribute("href");
  const afterwards = live.beforeReplacing(page);
  let isHeld = false;
  for (const part of all("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (isSelected(part) && part.isEqualNode(fresh)) continue;
    // What says whether things are alive must never be old.
    if (isInUse(part) && part.dataset.live !== "always") {
      stale = true;
      isHeld ||= isSelected(part);
      continue;
    }
    const hadFocus = part.contains(focused);
    part.replaceChildren(...fresh.childNodes);
    if (hadFocus) (all("a, [id]", part).findLast(isFocused) ?? part).focus({ preventScroll: true });
  }
  document.title = page.title;
  warn(isHeld && "selection");
  afterwards();
}

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// In milliseconds.
const RETRY = 3000;
const OVERDUE = 12_000;
const LONGEST_REST = 15_000;

// One refresh at a time, with a rest after each, however fast the changes come.
let refreshing = false;
async function catchUp() {
  stale = true;
  if (refreshing || document.hidden) return;
  refreshing = true;
  while (stale && !document.hidden) {
    const started = performance.now();
    stale = false;
    const overdue = setTimeout(warn, OVERDUE, "server");
    const failure = await refresh().then(() => null, (error) => error);
    clearTimeout(overdue);
    if (failure) warn(failure.blame ?? "server", failure.message);
    stale ||= Boolean(failure);
    await pause(failure ? RETRY : Math.min(Math.max(1500, 5 * (performance.now() - started)), LONGEST_REST));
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

// A page that was opened in an outage takes the place of its error, once the server can make it.
async function awaitRecovery() {
  await pause(RETRY);
  const [response] = document.hidden ? [] : await fetchPage(location.href).catch(() => []);
  if (response?.status < 500) leave();
  else awaitRecovery();
}

localise(document);
if ("retry" in document.body.dataset) awaitRecovery();
offline.querySelector("a").addEventListener("click", (click) => {
  click.preventDefault();
  leave(); // This address now gives the form, and leads back here.
});
if (document.body.dataset.every) setInterval(catchUp, document.body.dataset.every * 1000);
if (document.body.dataset.changes) {
  const address = new URL(document.body.dataset.changes, location);
  listen(address);
  document.addEventListener("visibilitychange", () => listen(address));
}

// Empty fields stay out of the address.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.dataset.action) return;
  const fields = [...formData];
  for (const [name] of fields) formData.delete(name); // It deletes all of a name's values, so the others go back.
  for (const [name, value] of fields) if (value) formData.append(name, value);
  if (!formData.has("since") && !formData.has("until")) formData.delete("zone");
}, true);
