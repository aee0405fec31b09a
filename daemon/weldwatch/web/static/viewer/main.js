// Joins the film, the panel and the keys. Every key presses a button in the list of keys (viewer_dialogs.html).
import { ask, tell } from "./dialogs.js";
import { Marks } from "./marks.js";
import { Panel } from "./panel.js";
import { Stage, clamp, grown } from "./stage.js";
import { Tools } from "./tools.js";

const frame = document.getElementById("frame");
const panel = new Panel();
const stage = new Stage(document.getElementById("stage"));
const marks = new Marks(stage);
const tools = new Tools(stage);
const lane = new URLSearchParams(location.search).get("lane");

let pageNumber = 1;
let seamStep = -1;
let isUnseen = panel.film.has_original;
const currentPage = () => panel.film.pages.find((each) => each.number === pageNumber);

// Keys act in the order pressed, each once the one before is saved. A refusal drops those behind it.
let pending = Promise.resolve();
let round = 0;

function enqueue(command) {
  const queuedIn = round;
  pending = pending.then(async () => {
    try {
      if (queuedIn === round && (await command()) === false) round += 1;
    } catch (refusal) {
      round += 1;
      tell(refusal.message, { fault: true });
    }
  });
}

function surroundings() {
  const { seam } = currentPage();
  const box = panel.indication?.box;
  const across = Math.min(seam[2], seam[3]);
  return box ? grown(box, Math.max(across / 4, box[2] / 8, box[3] / 8)) : grown(seam, across / 10);
}

function redraw() {
  const page = currentPage();
  if (!page) return;
  if (stage.page?.number === page.number) stage.page = page;
  marks.draw(page, panel.film.indications, panel.active);
  press("page", (button) => Number(button.dataset.value) === pageNumber);
}

async function show() {
  pageNumber = panel.indication?.page ?? pageNumber;
  seamStep = -1;
  const page = currentPage();
  if (!page) return;
  redraw();
  if (stage.page?.number === pageNumber) return stage.fit(surroundings());
  frame.classList.remove("sharp");
  if (page.overlay) document.getElementById("first-picture").src = page.overlay;
  if (!panel.film.has_original) return;
  try {
    await stage.open(page, surroundings());
    stage.fit(surroundings(), true);
  } catch (refusal) {
    stage.page = null;
    isUnseen = false;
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
  stage.fit(isLevel ? [x + start, y, span, height] : [x, y + start, width, span]);
  const end = seamStep < last ? "" : nextPage ? `. Page ${nextPage.number} follows.` : ". That is the end of the film.";
  tell(`Part ${seamStep + 1} of ${last + 1} of the seam${end}`);
}

function press(command, isPressed) {
  for (const button of document.querySelectorAll(`[data-do=${command}]`)) {
    button.setAttribute("aria-pressed", isPressed(button));
  }
}

async function judge(verdict, kind, numbers) {
  if (!numbers.length) return tell("No indication is selected.");
  if (!(await panel.decide({ action: "verdict", verdict, kind, numbers }))) return false;
  panel.selectNextUndecided();
}

function goToNext(parameters) {
  location.assign(`/queue/next?${new URLSearchParams({ ...parameters, ...(lane && { lane }) })}`);
  return false;
}

const selected = () => (panel.indication ? [panel.active] : []);

const commands = {
  select: (number) => panel.select(Number(number)),
  step: (direction) => panel.step(Number(direction)),
  confirm: () => judge("confirmed", null, selected()),
  dismiss: () => judge("dismissed", null, selected()),
  rename: (kind) => judge("confirmed", kind, selected()),
  async rest(verdict) {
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
    // A key pressed twice must not decide the next film.
    if (isUnseen) return tell("The film is still loading. Nothing was saved.");
    if (!(await panel.decide({ action: "disposition", disposition }))) return false;
    const saved = panel.film.proposed_by
      ? `Not accepted yet: ${name} waits for a second inspector.`
      : `Saved: ${disposition} for ${name}.`;
    if (!queued) return tell(saved);
    sessionStorage.setItem("done", `${saved} Press B to go back.`);
    return goToNext({});
  },
  async joint() {
    const answer = await ask("ask-joint", { joint: panel.film.joint, line: panel.film.line });
    return answer !== null && panel.decide({ action: "joint", ...answer, line: answer.joint && answer.line });
  },
  async scale() {
    const measured = tools.measuredPx;
    const answer = await (measured
      ? ask("ask-length", { pixels: Math.round(measured) })
      : ask("ask-scale", { mm_per_px: currentPage()?.mm_per_px }));
    if (!answer) return false;
    const mm_per_px = measured ? answer.mm / measured : Number(answer.mm_per_px) || null;
    if (!(await panel.decide({ action: "scale", mm_per_px, reason: answer.reason }))) return false;
    tools.choose(null);
  },
  note: () => document.getElementById("note").focus(),
  skip: () => goToNext({ skip: panel.film.id }),
  back: () => history.back(),
  page(number) {
    pageNumber = Number(number);
    panel.select(null);
  },
  walk: (direction) => walk(Number(direction)),
  seam: () => panel.select(null),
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
  tool: (name) => tools.choose(name ?? null),
  help: () => ask("help"),
};

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-do]");
  if (!button) return;
  button.blur();
  enqueue(() => commands[button.dataset.do](button.dataset.value));
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const dialog = document.querySelector("dialog[open]");
  // The list of keys holds their buttons, but reading it must decide nothing.
  if (dialog?.id === "help") return;
  if (event.target.matches("input")) {
    if (!dialog && ["Enter", "Escape"].includes(event.key)) event.target.blur();
    return;
  }
  if (event.key === " " && event.target.matches("button, summary")) return;
  // Caps Lock changes nothing: only the Shift key makes a decision apply to all.
  const isLetter = /^[a-z]$/i.test(event.key);
  const key = isLetter ? (event.shiftKey ? "Shift+" : "") + event.key.toUpperCase() : event.key.replace(" ", "Space");
  const buttons = [...(dialog ?? document.getElementById("keys")).querySelectorAll("[data-key]")];
  const button = buttons.find((each) => each.dataset.key.split(" ").includes(key));
  if (!button) return;
  event.preventDefault();
  button.click();
});

tools.addEventListener("choose", () => {
  press("tool", (button) => button.dataset.value === tools.current);
  tell({ draw: "Drag a tight box around the flaw.", ruler: "Drag along what you want to measure." }[tools.current] ?? "");
});
tools.addEventListener("drawn", ({ detail: box }) =>
  enqueue(async () => {
    const answer = await ask("ask-kind");
    tools.choose(null);
    return answer !== null && panel.decide({ action: "draw", kind: answer.kind, box, page: pageNumber });
  }),
);
stage.viewer.addHandler("canvas-click", (event) => {
  if (!event.quick || tools.current || !stage.isOpen) return;
  const [x, y] = stage.pointAt(event.position);
  const isHit = ([left, top, width, height]) => x >= left && x <= left + width && y >= top && y <= top + height;
  const hits = panel.film.indications.filter((each) => each.page === pageNumber && isHit(grown(each.box, 6 / stage.zoom)));
  const [smallest] = hits.sort((a, b) => a.box[2] * a.box[3] - b.box[2] * b.box[3]);
  if (smallest) enqueue(() => panel.select(smallest.number));
});
stage.addEventListener("ready", () => {
  frame.classList.add("sharp");
  isUnseen = false;
  // Only now, so that decoding the next film does not hold up this one.
  if (panel.film.queued) fetch(`/queue/prefetch?${new URLSearchParams({ after: panel.film.id, ...(lane && { lane }) })}`);
});
stage.addEventListener("move", () => {
  document.getElementById("zoom").textContent = `${Math.round(100 * stage.zoom * devicePixelRatio)}%`;
});
stage.addEventListener("fault", () => tell("Part of the film did not load. Reload the page.", { fault: true }));
panel.addEventListener("select", show);
panel.addEventListener("change", () => {
  isUnseen = false;
  redraw();
});
addEventListener("pageshow", (event) => event.persisted && location.reload());

const linked = Number(new URLSearchParams(location.search).get("indication"));
panel.select(panel.film.indications.some((each) => each.number === linked) ? linked : panel.undecided[0]?.number);
tell(sessionStorage.getItem("done") ?? "");
sessionStorage.removeItem("done");
