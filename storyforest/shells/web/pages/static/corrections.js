// An editor's forms. Each is sent as the correction that its data-action names.
"use strict";

const say = document.getElementById("notice");
const api = (path, query = {}) => {
  const url = new URL(document.body.dataset.api, location);
  url.pathname += path;
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  return url;
};

// A picker lists this story's events until words or an id are typed above it.
async function offer(picker) {
  const [input, select] = all("input, select", picker);
  const { finds, except, before } = picker.dataset;
  const words = input.value.trim();
  let found = all(".events a").map((row) => ({
    id: row.dataset.event,
    title: row.querySelector(".title").textContent,
    started_at: row.querySelector("time").dateTime,
  }));
  if (words || finds === "stories" || !found.length) {
    const isId = /^(event|story)-\d+$/.test(words);
    const response = await fetch(isId ? api(`/${finds}/${words}`) : api(`/${finds}`, { q: words, limit: 20 }));
    const answer = await response.json();
    found = !response.ok ? [] : isId ? [answer] : answer.items;
  }
  if (input.value.trim() !== words) return;
  const options = found
    .filter(({ id, started_at }) => id !== except && !(new Date(started_at) > new Date(before)))
    .map(({ id, title, started_at }) => {
      const day = formats.date.format(new Date(started_at));
      return new Option(`${day} · ${title}`, id, false, id === select.value);
    });
  select.replaceChildren(...all("option[value='']", select), ...options);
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
  if (target.open && target.matches(".corrections details")) all(".picker", target).forEach(offer);
}, true);

let token; // For writing, if the one that opened the page only reads. It is forgotten with the page.
async function send(correction) {
  const response = await fetch(api("/corrections"), {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify(correction),
  });
  if ([401, 403].includes(response.status) && (token = prompt(say.dataset.token))) return send(correction);
  return response;
}

document.addEventListener("submit", async (submit) => {
  const form = submit.target;
  const { action, confirm: question } = form.dataset;
  if (!action) return;
  submit.preventDefault();
  if (question && !confirm(question)) return;
  const fields = new FormData(form);
  const correction = { action, ...Object.fromEntries([...fields].filter(([, value]) => value)) };
  if (action === "split_event") correction.articles = fields.getAll("articles");
  const [button, output] = all("button, output", form);
  button.disabled = true;
  output.value = "";
  try {
    const response = await send(correction);
    if (!response.ok) throw new Error((await response.json()).detail);
    for (const details of all(".corrections details, .menu")) details.open = false;
    // One that is only accepted, with 202, shows when its change arrives.
    say.textContent = response.status === 202 ? say.dataset.accepted : say.dataset.done;
    setTimeout(() => (say.textContent = ""), 6000);
    if (form.dataset.then) location.assign(form.dataset.then);
    else refresh().catch(catchUp);
  } catch (error) {
    output.value = error.message;
  } finally {
    button.disabled = false;
  }
});
