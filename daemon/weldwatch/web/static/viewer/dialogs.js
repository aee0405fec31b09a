// Questions to the inspector, and messages for them.

const NOTICE_MS = 5000;
let noticeTimer = 0;

// A fault stays until the next message, since it means that something was not saved.
export function tell(message, { fault = false } = {}) {
  const notice = document.getElementById("notice");
  notice.textContent = sentence(message);
  notice.classList.toggle("fault", fault);
  clearTimeout(noticeTimer);
  if (!fault) noticeTimer = setTimeout(() => (notice.textContent = ""), NOTICE_MS);
}

export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

// A point or a comma parts the decimals. A field of type number would drop the comma in some languages.
const DECIMAL = "input[inputmode=decimal]";

function decimal(text) {
  return text.trim() ? Number(text.replace(",", ".")) : null;
}

function faultIn(text) {
  if (/^\s*[1-9]\d{0,2},\d{3}\s*$/.test(text)) return "That comma could mark thousands or decimals. Leave it out, or use a point.";
  return decimal(text) === null || (/^[\d\s.,]+$/.test(text) && decimal(text) > 0) ? "" : "Type a number above 0, such as 12.5.";
}

// Gives the form's values, or null if the person cancels.
export function ask(id, values = {}) {
  const dialog = document.getElementById(id);
  const form = dialog.querySelector("form");
  form.reset();
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value ?? "";
  const decimals = [...form.querySelectorAll(DECIMAL)];
  form.oninput = () => decimals.forEach((field) => field.setCustomValidity(faultIn(field.value)));
  form.oninput();
  dialog.showModal();
  document.dispatchEvent(new Event("asking"));
  return new Promise((resolve) => {
    const finish = (answer) => {
      form.onsubmit = dialog.oncancel = dialog.onclose = null;
      dialog.close();
      document.activeElement.blur();
      resolve(answer);
    };
    form.onsubmit = (event) => {
      event.preventDefault();
      const answer = Object.fromEntries(new FormData(form, event.submitter));
      for (const { name, value } of decimals) answer[name] = decimal(value);
      finish(answer);
    };
    // `close` comes a frame late. By then a key may have been pressed, and may have opened the dialog again.
    dialog.oncancel = () => finish(null);
    dialog.onclose = () => void (dialog.open || finish(null));
  });
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-cancel]")) target.closest("dialog").dispatchEvent(new Event("cancel"));
  if (!target.closest("[data-tick-all]")) return;
  for (const box of target.closest("form").querySelectorAll("[type=checkbox]:not(:checked)")) box.click();
});

// Where the required wire is known, the count and the tick say the same thing.
document.addEventListener("change", ({ target }) => {
  const { wire, sensitivity } = target.closest("#ask-quality form")?.elements ?? {};
  const enough = [...(wire?.querySelectorAll("[data-enough]") ?? [])];
  if (!enough.length) return;
  if (target === wire) sensitivity.checked = enough.includes(wire.selectedOptions[0]);
  if (target === sensitivity) wire.value = sensitivity.checked ? enough[0].value : "";
});
