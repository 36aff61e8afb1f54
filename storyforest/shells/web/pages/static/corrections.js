// An editor's forms. Each is sent as the correction that its data-action names.
"use strict";

// This story's events, in order of time, folded or not.
const listed = () =>
  all(".event")
    .map((row) => ({
      id: row.dataset.event,
      title: row.querySelector(".title").textContent,
      started_at: row.querySelector("time").dateTime,
      colour: row.className.match(/b\d/)[0],
    }))
    .sort((a, b) => a.started_at.localeCompare(b.started_at));
const dated = ({ title, started_at }) => `${formats.date.format(new Date(started_at))} · ${title}`;

// A picker lists this story's events until words or an id are typed above it.
async function offer(picker) {
  const [input, select] = all("input, select", picker);
  const output = picker.closest("form").querySelector("output");
  const { finds, except, before } = picker.dataset;
  const typed = input.value.trim();
  let found = listed();
  if (typed || finds === "stories" || !found.length) {
    const isId = /^(event|story)-\d+$/.test(typed);
    const address = isId ? api(`/${finds}/${typed}`) : api(`/${finds}`, { q: typed, limit: 20 });
    const response = await fetch(address).catch(() => null);
    output.value = !response ? words.unreachable : response.status >= 500 ? words.busy : "";
    const answer = response?.ok && (await response.json());
    found = !answer ? [] : isId ? [answer] : answer.items;
  }
  if (input.value.trim() !== typed) return;
  const options = found
    .filter(({ id, started_at }) => id !== except && !(new Date(started_at) > new Date(before)))
    .map((each) => new Option(dated(each), each.id, false, each.id === select.value));
  select.replaceChildren(...all("option[value='']", select), ...options);
}

function tickBox(text, properties) {
  const label = document.createElement("label");
  label.append(Object.assign(document.createElement("input"), { type: "checkbox", ...properties }), " ", text);
  return label;
}

// What can leave a story: its branches, and then its events. A branch's box ticks all of its events.
function offerLeavers(list) {
  const events = listed();
  const boxes = events.map((event) => tickBox(dated(event), { name: "events", value: event.id }));
  const branches = all(".overview .label").map((label) => {
    const own = boxes.filter((_, row) => label.classList.contains(events[row].colour));
    const onchange = ({ target }) => own.forEach((box) => (box.control.checked = target.checked));
    const box = tickBox(label.textContent.trim(), { onchange });
    box.className = label.className.replace("label", "branch");
    return box;
  });
  list.replaceChildren(...branches, ...boxes);
}

let typing;
document.addEventListener("input", ({ target }) => {
  if (!target.matches(".picker input")) return;
  clearTimeout(typing);
  typing = setTimeout(offer, 200, target.closest(".picker"));
});
// Enter there means "search", and must not make the correction.
document.addEventListener("keydown", (press) => {
  if (press.key === "Enter" && press.target.matches(".picker input")) press.preventDefault();
});
document.addEventListener("toggle", ({ target }) => {
  if (!target.open || !target.matches(".corrections details")) return;
  all(".picker", target).forEach(offer);
  all(".leavers", target).forEach(offerLeavers);
}, true);

let unanswered = {}; // A correction whose answer was lost keeps its key, so that trying again cannot make it twice.
async function send(body) {
  if (unanswered.body !== body) unanswered = { body, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  const response = await write("/corrections", { body, headers: { "Idempotency-Key": unanswered.key } }, words.token);
  if (response.status < 500) unanswered = {};
  return response;
}

// With Kafka, a correction is only accepted. It can be undone once the forest's owner has made it.
const ATTEMPTS = 120;
async function awaitOwner(made) {
  say(words.accepted, { awaited: made });
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const list = await fetch(api("/corrections")).then((response) => response.json()).catch(() => ({}));
    if (said[1]?.awaited !== made) return; // The notice has been dismissed, or is about something else.
    if (list.items?.some(({ id }) => id === made.id)) return announce(made);
    await pause(500);
  }
  say(words.overdue);
}

function announce({ id, action, says }) {
  const usual = { undo: "undone", move_event: "moved", delete_article: "deleted" }[action] ?? "done";
  say(words[says || usual], action === "undo" ? {} : { id, action });
}

function correctionIn(form) {
  const fields = new FormData(form);
  // An empty title clears a name. Any other empty field is left out.
  const filled = [...fields].filter(([name, value]) => value || name === "title");
  const { action, ticks } = form.dataset;
  return { action, ...Object.fromEntries(filled), ...(ticks && { [ticks]: fields.getAll(ticks) }) };
}

document.addEventListener("submit", async (submit) => {
  const form = submit.target;
  const { action, confirm: question, ticks, says, then } = form.dataset;
  if (!action) return;
  submit.preventDefault();
  const [button, output] = all("button, output", form);
  const correction = correctionIn(form);
  output.value = ticks && !correction[ticks].length ? words.unticked : "";
  if (output.value || (question && !confirm(question))) return;
  button.disabled = true;
  const response = await send(JSON.stringify(correction)).catch(() => null);
  const answer = await response?.json().catch(() => null);
  button.disabled = false;
  if (!response?.ok || !answer) return void (output.value = refusal(response, answer, words.forbidden));
  for (const details of all(".corrections details, .menu")) details.open = false;
  (response.status === 202 ? awaitOwner : announce)({ id: answer.id, action, says });
  if (then) leave(then);
  else refresh().catch(catchUp);
});

const earlier = carried("notice");
if (earlier?.[1]?.awaited) awaitOwner(earlier[1].awaited);
else if (earlier) say(...earlier);
