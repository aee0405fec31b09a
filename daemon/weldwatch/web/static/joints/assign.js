// The assignment page: one key gives the current film its joint, and moves on to the next.
import { request } from "../viewer/requests.js";
import { Offers, jointDecision } from "./offers.js";

const forms = [...document.querySelectorAll("form.unassigned")];
const more = document.getElementById("more");
const offers = new Map();
let current = 0;
let saving = null;
let last = null;

function prepare(form) {
  if (!form || offers.has(form)) return;
  for (const picture of form.querySelectorAll("img")) picture.loading = "eager";
  // The server decodes a whole original for this picture, so only the current film and the next ask for it.
  for (const picture of form.querySelectorAll("img[data-src]")) picture.src = picture.dataset.src;
  offers.set(form, new Offers(form, form.dataset.id, (offer) => save(form, offer.is_logged)));
  offers.get(form).show().catch((refusal) => say(form, refusal.message, "failed"));
}

function select(index) {
  if (index >= forms.length) return more.focus();
  current = Math.max(index, 0);
  forms.forEach((form, place) => form.setAttribute("aria-current", place === current));
  forms.slice(current, current + 2).forEach(prepare);
  if (!forms[current].contains(document.activeElement)) forms[current].focus({ preventScroll: true });
  forms[current].scrollIntoView({ block: "nearest" });
}

function say(form, message, tone) {
  const note = form.querySelector("[role=status]");
  note.textContent = message.charAt(0).toUpperCase() + message.slice(1);
  note.className = `banner ${tone}`;
}

async function save(form, mustBeLogged) {
  const values = Object.fromEntries(new FormData(form));
  if (saving || !values.joint.trim()) return;
  const name = `${values.line}\n${values.joint}`;
  const decision = jointDecision(values, mustBeLogged && form.dataset.unlogged !== name);
  saving = form;
  try {
    const body = { ...decision, reason: values.reason, revision: form.dataset.revision };
    form.dataset.revision = (await (await request(`/api/v1/films/${form.dataset.id}/decisions`, body)).json()).revision;
  } catch (refusal) {
    const isUnlogged = refusal.code === "not_logged";
    if (isUnlogged) form.dataset.unlogged = name;
    if (refusal.code === "reason_needed") form.elements.reason.closest("label").hidden = false;
    const next = { not_logged: " Save again to keep it.", conflict: " Reload the page." }[refusal.code] ?? "";
    return say(form, refusal.message + next, isUnlogged ? "warning" : "failed");
  } finally {
    saving = null;
  }
  last = values;
  form.classList.add("saved");
  say(form, `Saved: ${[values.joint, values.line && `line ${values.line}`, values.segment].filter(Boolean).join(", ")}.`, "ok");
  // The films that were saved have left the list, so the next page starts after those that were passed over.
  more.search = `?skip=${Number(more.dataset.skip) + forms.filter((each) => !each.matches(".saved")).length}`;
  // Someone who has gone on to another film may be typing there.
  if (form === forms[current]) select(current + 1);
}

function repeatLast(form) {
  if (!last) return;
  form.elements.joint.value = last.joint;
  form.elements.line.value = last.line;
  save(form, false);
}

document.addEventListener("keydown", (event) => {
  const form = forms[current];
  if (!form || event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target === more) return;
  if (event.target.matches("input")) return event.key === "Escape" && form.focus();
  // By the key's place, so that every layout works.
  const digit = event.code.match(/^(?:Digit|Numpad)([1-9])$/)?.[1];
  // Nobody can have read a picture that has not come yet.
  const isShown = [...form.querySelectorAll("img")].every((picture) => picture.complete);
  const mayChoose = isShown && !saving;
  // At once, even during a save: the next keys are text, and a digit among them would choose an offer.
  const typeIn = (name) => (form === saving ? (forms[current + 1] ?? form) : form).elements[name].select();
  const command = digit
    ? () => mayChoose && form.querySelectorAll(".offers button")[digit - 1]?.click()
    : {
        KeyS: () => mayChoose && repeatLast(form),
        KeyJ: () => typeIn("joint"),
        KeyI: () => typeIn("segment"),
        ArrowDown: () => select(current + 1),
        ArrowUp: () => select(current - 1),
      }[event.code];
  if (!command) return;
  event.preventDefault();
  command();
});

forms.forEach((form, index) => {
  form.addEventListener("focusin", () => index !== current && select(index));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    // Enter after the interval alone leaves the field, so that one key can follow.
    if (form.elements.joint.value.trim()) save(form, true);
    else form.focus();
  });
});
if (forms.length) select(0);
