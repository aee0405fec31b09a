// The viewer's parts, and what is on the screen: which page, which part of it, and whether it has loaded.
import { tell } from "./dialogs.js";
import { Marks } from "./marks.js";
import { Panel } from "./panel.js";
import { Stage, clamp, grown } from "./stage.js";
import { Tools } from "./tools.js";

export const frame = document.getElementById("frame");
export const panel = new Panel();
export const stage = new Stage(document.getElementById("stage"));
const marks = new Marks(stage);
export const tools = new Tools(stage);
const lane = new URLSearchParams(location.search).get("lane");

export let pageNumber = 1;
let seamStep = -1;
let isLeaving = false;
let hasOriginal = panel.film.has_original;
export const currentPage = () => panel.film.pages.find((each) => each.number === pageNumber);
export const onPage = () => panel.film.indications.filter((each) => each.page === pageNumber);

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

export function turnTo(number) {
  needNoDraft();
  pageNumber = number;
  panel.select(null);
}

export function walk(direction) {
  if (!stage.isOpen) return;
  const [x, y, width, height] = currentPage().seam;
  const [, , viewWidth, viewHeight] = stage.view;
  const isLevel = width >= height;
  const [length, across] = isLevel ? [width, height] : [height, width];
  const span = Math.min(length, across * Math.max(isLevel ? viewWidth / viewHeight : viewHeight / viewWidth, 1));
  const last = Math.ceil((length - span) / (0.85 * span));
  const nextPage = panel.film.pages.find((each) => each.number > pageNumber);
  if (nextPage && seamStep + direction > last) {
    turnTo(nextPage.number);
    return tell(`Page ${nextPage.number}, the whole seam`);
  }
  seamStep = clamp(seamStep + direction, 0, last);
  const start = last ? ((length - span) * seamStep) / last : 0;
  const part = isLevel ? [x + start, y, span, height] : [x, y + start, width, span];
  stage.look(part, part, { glide: true });
  const end = seamStep < last ? "" : nextPage ? `. Page ${nextPage.number} follows.` : ". That is the end of the film.";
  tell(`Part ${seamStep + 1} of ${last + 1} of the seam${end}`);
}

export function press(command, isPressed) {
  for (const button of document.querySelectorAll(`[data-do=${command}]`)) {
    button.setAttribute("aria-pressed", isPressed(button));
  }
}

export function goToNext(parameters) {
  isLeaving = true;
  location.assign(`/queue/next?${new URLSearchParams({ ...parameters, ...(lane && { lane }) })}`);
  return false;
}

export function lookAtLead() {
  if (stage.isOpen) stage.look(grown(currentPage().film, 20), currentPage().film);
}

// Lead letters at the wires' ends would use up the greys, so the contrast is fitted to their middle.
export function lookAtWires() {
  const box = currentPage()?.iqis[0]?.box;
  if (!box || !stage.isOpen) return lookAtLead();
  const [x, y, width, height] = box;
  stage.look(grown(box, Math.max(width, height) / 5), [x + width / 4, y + height / 4, width / 2, height / 2]);
}

export function needNoDraft() {
  if (tools.draft) throw new Error("First save what you drew, with a name's key, or discard it with Esc.");
}

// Nothing is decided on a picture that is not on the screen.
export async function needPicture(waitMs = 0) {
  // A key that is meant for the next film must not decide on this one.
  if (isLeaving) throw new Error("The next film has not opened yet. Nothing was saved.");
  if (!hasOriginal) return;
  if (stage.isOpen && frame.classList.contains("sharp") && (!waitMs || (await stage.isLoadedWithin(waitMs)))) return;
  throw new Error("The picture has not loaded yet. Nothing was saved.");
}

stage.addEventListener("ready", () => {
  if (frame.classList.contains("sharp")) return;
  frame.classList.add("sharp");
  // Only now, so that decoding the next film does not hold up this one.
  const query = new URLSearchParams({ after: panel.film.id, ...(lane && { lane }) });
  if (panel.film.queued) fetch(`/queue/prefetch?${query}`).catch(() => {});
});
stage.addEventListener("move", () => {
  document.getElementById("zoom").textContent = `${Math.round(100 * stage.zoom * devicePixelRatio)}%`;
});
stage.addEventListener("fault", () => tell("Part of the film did not load. Reload the page.", { fault: true }));
panel.addEventListener("select", show);
panel.addEventListener("change", redraw);
