// Runs the command that each button names, and takes clicks on the film.
import { decisions, selected } from "./decisions.js";
import { ask, tell } from "./dialogs.js";
import { Draft } from "./draft.js";
import "./keys.js";
import { grown, overlap } from "./stage.js";
import { FORMS } from "./tools.js";
import { enqueue } from "./turns.js";
import { frame, goToNext, lookAtLead, lookAtWires, needNoDraft, onPage, panel, press, stage, tools, turnTo, walk } from "./view.js";

const note = document.getElementById("note");

const HINTS = {
  line: "Drag from one end of the flaw to the other. D again draws a circle.",
  circle: "Drag across the flaw, from edge to edge. D again draws an outline.",
  outline: "Drag around the flaw. D again draws a line.",
  ruler: "Drag along what you want to measure.",
  split: "Click where the flaw is to be cut.",
  join: "Click the indication that belongs to this one.",
  belt: "Click the middle of two belt numbers, far apart and on the same side of 0.",
};

const commands = {
  select(number) {
    needNoDraft();
    panel.select(Number(number));
  },
  step(direction) {
    needNoDraft();
    panel.step(Number(direction));
  },
  page: (number) => turnTo(Number(number)),
  skip() {
    needNoDraft();
    return goToNext({ skip: panel.film.id });
  },
  back: () => history.back(),
  walk: (direction) => walk(Number(direction)),
  seam: () => panel.select(null),
  wires: lookAtWires,
  zoom: (factor) => stage.isOpen && stage.zoomBy(Number(factor)),
  pixels: () => stage.isOpen && stage.zoomToPixels(),
  contrast: () => stage.isOpen && stage.fitWindow(),
  invert() {
    stage.invert();
    press("invert", () => stage.inverted);
  },
  layer(name) {
    frame.classList.toggle(`without-${name}`);
    press("layer", (button) => !frame.classList.contains(`without-${button.dataset.value}`));
  },
  tool(name = null) {
    if (name && !FORMS.includes(name)) needNoDraft();
    if (["split", "join"].includes(name)) selected();
    if (name === "belt") lookAtLead();
    tools.choose(name === tools.current ? null : name);
  },
  draw: () => tools.choose(FORMS[(FORMS.indexOf(tools.current) + 1) % FORMS.length]),
  resize() {
    needNoDraft();
    selected();
    const draft = stage.isOpen ? Draft.over(stage, panel.indication) : null;
    if (draft) tools.choose(draft.form, draft);
  },
  help: () => ask("help"),
};

function run(name, value) {
  // At once, since the next letters are text.
  if (name === "note") return note.focus();
  if (name === "select" && tools.current === "join") return run("join", value);
  if (name in commands) return enqueue(() => commands[name](value));
  // A decision takes the reason that was typed before its key was pressed.
  let reason = note.value;
  note.value = "";
  const decide = async () => {
    panel.reason = reason;
    try {
      return await decisions[name](value);
    } finally {
      ({ reason } = panel);
    }
  };
  // A reason that no decision has used goes back into the box.
  enqueue(decide, () => (note.value = [reason, note.value].filter(Boolean).join(" ")));
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-do]");
  if (!button) return;
  button.blur();
  run(button.dataset.do, button.dataset.value);
});

tools.addEventListener("choose", () => {
  const { current, draft } = tools;
  press("tool", (button) => button.dataset.value === current);
  frame.classList.toggle("drafting", draft !== null);
  const saving = draft?.replaces.length ? "C saves it" : "A name's key saves it";
  tell(draft ? `Drag the dots to fit it, or draw it again. ${saving}, and Esc discards it.` : (HINTS[current] ?? ""));
});
stage.viewer.addHandler("canvas-click", (event) => {
  if (!event.quick || !stage.isOpen) return;
  const point = stage.pointAt(event.position);
  if (tools.current === "split") return run("split", point);
  if (tools.current === "belt") {
    tools.pick(point);
    return tools.picked.length === 2 && run("belt");
  }
  const isJoining = tools.current === "join";
  if (tools.current && !isJoining) return;
  const around = grown([...point, 0, 0], 6 / stage.zoom);
  const hits = onPage().filter((each) => overlap(around, each.box) && !(isJoining && each.number === panel.active));
  const [smallest] = hits.sort((a, b) => a.box[2] * a.box[3] - b.box[2] * b.box[3]);
  if (smallest) run("select", smallest.number);
});
panel.addEventListener("renumber", () => tools.draft && (tools.draft.replaces = []));
addEventListener("pageshow", (event) => event.persisted && location.reload());

// Someone who is typing when the next film opens goes on typing there.
addEventListener("pagehide", () => note === document.activeElement && sessionStorage.setItem("typing", note.value));
if (note && "typing" in sessionStorage) {
  note.value = sessionStorage.getItem("typing");
  note.focus();
}

const linked = Number(new URLSearchParams(location.search).get("indication"));
panel.select(panel.film.indications.some((each) => each.number === linked) ? linked : panel.undecided[0]?.number);
if ("done" in sessionStorage) tell(`${sessionStorage.getItem("done")} Press B to go back.`);
sessionStorage.clear();
