// Each key presses the button that names it: in the open dialog, or else in the list of keys (viewer_dialogs.html).

function nameOf({ key, code, shiftKey, ctrlKey, metaKey }, byPlace) {
  const sign = byPlace ? code.replace(/^(Key|Digit)/, "") : key.replace(" ", "Space");
  // Caps Lock changes nothing: only the Shift key makes a decision apply to all.
  const isShifted = shiftKey && (byPlace || /^[a-z]$/i.test(sign));
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${isShifted ? "Shift+" : ""}${sign.length === 1 ? sign.toUpperCase() : sign}`;
}

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.repeat) return;
  const dialog = document.querySelector("dialog[open]");
  // The list of keys holds their buttons, but reading it must decide nothing.
  if (dialog?.id === "help") return;
  if (event.target.matches("input:not([type=checkbox]), select")) {
    if (!dialog && ["Enter", "Escape"].includes(event.key) && !event.isComposing) event.target.blur();
    return;
  }
  if ([" ", "Enter"].includes(event.key) && event.target.matches("a, button, summary")) return;
  const buttons = [...(dialog ?? document.getElementById("keys")).querySelectorAll("[data-key]")];
  const find = (name) => buttons.find((each) => each.dataset.key.split(" ").includes(name));
  // A layout with other letters, or with signs on the digits' keys, goes by the key's place.
  const isForeign = /^[^\0-\x7f]$/u.test(event.key) || event.code.startsWith("Digit");
  const button = find(nameOf(event, false)) ?? (isForeign && find(nameOf(event, true)));
  if (!button) return;
  event.preventDefault();
  button.click();
});
