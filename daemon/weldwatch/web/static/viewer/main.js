// Joins the film, the panel and the tools, and runs the command that each button names.
import { setJoint } from "../joints/dialog.js";
import { ask, tell } from "./dialogs.js";
import { Draft } from "./draft.js";
import "./keys.js";
import { Marks } from "./marks.js";
import { Panel } from "./panel.js";
import { Stage, clamp, grown, overlap } from "./stage.js";
import { FORMS, Tools } from "./tools.js";
import { enqueue } from "./turns.js";

const frame = document.getElementById("frame");
const note = document.getElementById("note");
const panel = new Panel();
const stage = new Stage(document.getElementById("stage"));
const marks = new Marks(stage);
const tools = new Tools(stage);
const lane = new URLSearchParams(location.search).get("lane");

const HINTS = {
  line: "Drag from one end of the flaw to the other. D again draws a circle.",
  circle: "Drag across the flaw, from edge to edge. D again draws an outline.",
  outline: "Drag around the flaw. D again draws a line.",
  ruler: "Drag along what you want to measure.",
  split: "Click where the flaw is to be cut.",
  join: "Click the indication that belongs to this one.",
  belt: "Click the middle of two belt numbers, far apart and on the same side of 0.",
};

let pageNumber = 1;
let seamStep = -1;
let hasOriginal = panel.film.has_original;
const currentPage = () => panel.film.pages.find((each) => each.number === pageNumber);
const onPage = () => panel.film.indications.filter((each) => each.page === pageNumber);

// The box to show, and the one to fit the contrast to.
function surroundings() {
  const { seam } = currentPage();
  const box = panel.indication?.box;
  const across = Math.min(seam[2], seam[3]);
  if (!box) return [grown(seam, across / 10), seam];
  return [grown(box, Math.max(across / 4, box[2] / 8, box[3] / 8)), grown(box, across / 12)];
}

function redraw() {
  const page = currentPage();
  if (!page) return;
  if (stage.page?.number === page.number) stage.page = page;
  marks.draw(page, onPage(), panel.active);
  press("page", (button) => Number(button.dataset.value) === pageNumber);
}

async function show() {
  pageNumber = panel.indication?.page ?? pageNumber;
  seamStep = -1;
  const page = currentPage();
  if (!page) return;
  redraw();
  if (stage.isOpen && stage.page.number === pageNumber) return stage.look(...surroundings());
  frame.classList.remove("sharp");
  if (page.overlay) document.getElementById("first-picture").src = page.overlay;
  if (!hasOriginal) return;
  try {
    await stage.open(page, ...surroundings());
  } catch (refusal) {
    if (refusal.code === "gone") hasOriginal = false;
    tell(refusal.message, { fault: true });
  }
}

function walk(direction) {
  if (!stage.isOpen) return;
  const [x, y, width, height] = currentPage().seam;
  const [, , viewWidth, viewHeight] = stage.view;
  const isLevel = width >= height;
  const [length, across] = isLevel ? [width, height] : [height, width];
  const span = Math.min(length, across * Math.max(isLevel ? viewWidth / viewHeight : viewHeight / viewWidth, 1));
  const last = Math.ceil((length - span) / (0.85 * span));
  const nextPage = panel.film.pages.find((each) => each.number > pageNumber);
  if (nextPage && seamStep + direction > last) {
    commands.page(nextPage.number);
    return tell(`Page ${nextPage.number}, the whole seam`);
  }
  seamStep = clamp(seamStep + direction, 0, last);
  const start = last ? ((length - span) * seamStep) / last : 0;
  const part = isLevel ? [x + start, y, span, height] : [x, y + start, width, span];
  stage.look(part, part, { glide: true });
  const end = seamStep < last ? "" : nextPage ? `. Page ${nextPage.number} follows.` : ". That is the end of the film.";
  tell(`Part ${seamStep + 1} of ${last + 1} of the seam${end}`);
}

function press(command, isPressed) {
  for (const button of document.querySelectorAll(`[data-do=${command}]`)) {
    button.setAttribute("aria-pressed", isPressed(button));
  }
}

function goToNext(parameters) {
  location.assign(`/queue/next?${new URLSearchParams({ ...parameters, ...(lane && { lane }) })}`);
  return false;
}

function needNoDraft() {
  if (tools.draft) throw new Error("First save what you drew, with a name's key, or discard it with Esc.");
}

// Nothing is decided on a picture that is not on the screen.
async function needPicture(waitMs = 0) {
  if (!hasOriginal) return;
  if (stage.isOpen && frame.classList.contains("sharp") && (!waitMs || (await stage.isLoadedWithin(waitMs)))) return;
  throw new Error("The picture has not loaded yet. Nothing was saved.");
}

function selected() {
  if (!panel.indication) throw new Error("No indication is selected.");
  return panel.active;
}

async function judge(verdict, kind, numbers) {
  if (!(await panel.decide({ action: "verdict", verdict, kind, numbers }))) return false;
  panel.selectNextUndecided();
}

async function judgeSelected(verdict, kind) {
  const number = selected();
  // Keys may run a little ahead of the tiles of the next indication, but not far.
  await needPicture(1500);
  return judge(verdict, kind, [number]);
}

// Saves a change of outlines, and selects what came of it.
async function edit(decision) {
  await needPicture();
  const saved = await panel.decide(decision);
  if (!saved) return false;
  tools.choose(null);
  panel.select(saved.number ?? panel.undecided[0]?.number);
  tell(panel.film.last_decision);
}

async function saveDraft(kind) {
  const { sketch, box } = tools.draft;
  let { replaces } = tools.draft;
  if (!replaces.length) {
    if (!kind) throw new Error("Give what you drew a name, with one of the names' keys.");
    const under = onPage().filter((each) => each.review !== "dismissed" && overlap(box, each.box) > 0.3);
    const alike = under.filter((each) => kind.startsWith(each.kind));
    const asked = alike.length ? alike : under;
    const question = `It lies on ${asked.map((each) => `${each.number} (${each.label})`).join(", ")}. Is that the same flaw?`;
    const answer = asked.length ? await ask("ask-same", { question }) : {};
    if (!answer) return false;
    if (answer.same) replaces = asked.map((each) => each.number);
  }
  return edit({ action: "draw", kind, ...sketch, page: pageNumber, replaces });
}

function lookAtLead() {
  if (stage.isOpen) stage.look(grown(currentPage().film, 20), currentPage().film);
}

// Lead letters at the wires' ends would use up the greys, so the contrast is fitted to their middle.
function lookAtWires() {
  const box = currentPage()?.iqis[0]?.box;
  if (!box || !stage.isOpen) return lookAtLead();
  const [x, y, width, height] = box;
  stage.look(grown(box, Math.max(width, height) / 5), [x + width / 4, y + height / 4, width / 2, height / 2]);
}

async function askQuality(look) {
  look();
  const answer = await ask("ask-quality");
  if (!answer) return false;
  const shown = ["identification", "position_marks", "sensitivity"].map((name) => [name, name in answer]);
  return panel.decide({ action: "quality", ...Object.fromEntries(shown), wire: answer.wire || null, density: answer.density });
}

// Asks for what the machine could not establish, and then for a reason if something is still missing.
async function settleQuality() {
  if (panel.undecided.length || !panel.film.missing.length) return {};
  const { reason } = panel;
  if (!(await askQuality(panel.film.shows_lead ? lookAtWires : lookAtLead))) return null;
  const question = `Say why the film is acceptable without ${panel.film.missing.join(" or ")}`;
  return panel.film.missing.length ? ask("ask-reason", { question, reason }) : { reason };
}

// These record something, and take the reason that was typed before their key was pressed.
const decisions = {
  confirm: () => (tools.draft ? saveDraft(null) : judgeSelected("confirmed", null)),
  rename: (kind) => (tools.draft ? saveDraft(kind) : judgeSelected("confirmed", kind)),
  dismiss: () => (tools.draft ? tools.choose(null) : judgeSelected("dismissed", null)),
  undo: () => (tools.draft ? tools.choose(null) : edit({ action: "undo" })),
  split: (at) => edit({ action: "split", number: selected(), at }),
  join: (number) => edit({ action: "join", numbers: [selected(), Number(number)] }),
  async rest(verdict) {
    needNoDraft();
    await needPicture();
    const { undecided } = panel;
    if (!undecided.length) return tell("Every indication is decided.");
    const confirms = verdict === "confirmed";
    // Confirming settles the name, and nobody may yet have seen that there is a stricter one.
    const numbers = undecided.filter((each) => !(confirms && each.in_dispute)).map((each) => each.number);
    if (!numbers.length) return tell("Disputed indications are confirmed one by one.");
    const question =
      numbers.length < undecided.length
        ? `Confirm ${numbers.length} of ${undecided.length} undecided? Disputed ones are confirmed one by one.`
        : `${confirms ? "Confirm" : "Dismiss"} all ${numbers.length} undecided?`;
    return (await ask("ask-rest", { question })) !== null && judge(verdict, null, numbers);
  },
  async dispose(disposition) {
    const { name, queued } = panel.film;
    needNoDraft();
    await needPicture();
    const answer = disposition === "accept" ? await settleQuality() : {};
    if (!answer || !(await panel.decide({ action: "disposition", disposition, ...answer }))) return false;
    const saved = panel.film.proposed_by
      ? `Not accepted yet: ${name} waits for a second inspector.`
      : `Saved: ${disposition} for ${name}.`;
    if (!queued) return tell(saved);
    sessionStorage.setItem("done", saved);
    return goToNext({});
  },
  quality: () => askQuality(lookAtWires),
  joint: () => setJoint(panel),
  async scale(offered) {
    const measured = !offered && tools.measuredPx;
    const answer = await (measured
      ? ask("ask-length", { pixels: Math.round(measured) })
      : ask("ask-scale", { mm_per_px: offered ?? currentPage()?.mm_per_px?.toPrecision(4) }));
    if (!answer) return false;
    const mm_per_px = measured ? answer.mm / measured : answer.mm_per_px;
    if (!(await panel.decide({ action: "scale", mm_per_px, reason: answer.reason }))) return false;
    if (measured) tools.choose(null);
  },
  async belt() {
    const answer = await ask("ask-belt");
    const marks = tools.picked.map((at, index) => ({ at, number: Number(answer?.[`number${index}`]) }));
    tools.choose(null);
    return answer !== null && panel.decide({ action: "belt", marks, unit: answer.unit, page: pageNumber });
  },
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
  page(number) {
    needNoDraft();
    pageNumber = Number(number);
    panel.select(null);
  },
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
stage.addEventListener("ready", () => {
  if (frame.classList.contains("sharp")) return;
  frame.classList.add("sharp");
  // Only now, so that decoding the next film does not hold up this one.
  if (panel.film.queued) fetch(`/queue/prefetch?${new URLSearchParams({ after: panel.film.id, ...(lane && { lane }) })}`);
});
stage.addEventListener("move", () => {
  document.getElementById("zoom").textContent = `${Math.round(100 * stage.zoom * devicePixelRatio)}%`;
});
stage.addEventListener("fault", () => tell("Part of the film did not load. Reload the page.", { fault: true }));
panel.addEventListener("select", show);
panel.addEventListener("change", redraw);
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
