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

// Gives the form's values, or null if the person cancels.
export function ask(id, values = {}) {
  const dialog = document.getElementById(id);
  const form = dialog.querySelector("form");
  form.reset();
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value ?? "";
  dialog.showModal();
  return new Promise((resolve) => {
    let answer = null;
    form.onsubmit = (event) => (answer = Object.fromEntries(new FormData(form, event.submitter)));
    dialog.onclose = () => {
      document.activeElement.blur();
      resolve(answer);
    };
  });
}

for (const button of document.querySelectorAll("dialog [data-cancel]")) {
  button.addEventListener("click", () => button.closest("dialog").close());
}
