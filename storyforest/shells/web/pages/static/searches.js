// The forms that save a search, and remove one.
"use strict";

const saving = document.getElementById("saving");

function searchIn(form) {
  const fields = new FormData(form);
  const destination = fields.get("destination");
  const alert = destination && { destination, on: fields.getAll("on") };
  return { ...JSON.parse(form.dataset.filters), name: fields.get("name"), ...alert };
}

saving.addEventListener("submit", async (submit) => {
  submit.preventDefault();
  const form = submit.target;
  const { id, confirm: question } = form.dataset;
  const [button, output] = all("button, output", form);
  const search = !id && searchIn(form);
  output.value = search.on?.length === 0 ? words.unticked : "";
  if (output.value || (question && !confirm(question))) return;
  button.disabled = true;
  const request = id ? { method: "DELETE" } : { body: JSON.stringify(search) };
  const response = await write(id ? `/searches/${id}` : "/searches", request, saving.dataset.token).catch(() => null);
  button.disabled = false;
  if (!response?.ok) {
    const answer = await response?.json().catch(() => null);
    return void (output.value = refusal(response, answer, saving.dataset.forbidden));
  }
  say(id ? saving.dataset.removed : saving.dataset.saved);
  leave(saving.dataset.list);
});

const earlierNotice = carried("notice");
if (earlierNotice) say(earlierNotice[0]);
