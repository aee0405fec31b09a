// What the mouse does on the film, besides moving it: measuring, drawing, picking points, and window and level.
import { Draft } from "./draft.js";
import { label, shape, sizeInWords } from "./marks.js";

export const FORMS = ["line", "circle", "outline"];
const LEAST_DRAG_PX = 4;
const DRAG_FOR_WHOLE_WINDOW_PX = 400;

export class Tools extends EventTarget {
  // The ruler or a form, which are dragged; or split, join or belt, which are clicked.
  current = null;
  measuredPx = null;
  draft = null;
  picked = [];
  #stage;
  #layer = document.querySelector("#marks .tool");
  #from = null;
  #holdsDraft = false;

  constructor(stage) {
    super();
    this.#stage = stage;
    const { viewer } = stage;
    viewer.addHandler("canvas-press", (event) => {
      const drags = stage.isOpen && ["ruler", ...FORMS].includes(this.current);
      this.#from = drags ? stage.pointAt(event.position) : null;
      this.#holdsDraft = drags && this.draft?.grab(this.#from);
    });
    viewer.addHandler("canvas-drag", (event) => {
      if (!this.#from) return;
      event.preventDefaultAction = true;
      this.#trace(stage.pointAt(event.position));
    });
    viewer.addHandler("canvas-release", (event) => {
      if (this.#from) this.#trace(stage.pointAt(event.position));
      this.#from = null;
    });
    viewer.element.addEventListener("contextmenu", (event) => event.preventDefault());
    viewer.addHandler("canvas-nonprimary-press", (event) => event.button === 2 && this.#dragWindow(event.originalEvent));
    this.#linkSliders();
  }

  // Between forms the draft stays, so that a resized flaw can be redrawn in another.
  choose(tool, draft = FORMS.includes(tool) ? this.draft : null) {
    this.current = tool;
    this.draft = draft;
    this.picked = [];
    this.#from = this.measuredPx = null;
    this.#layer.replaceChildren(...(draft?.shapes ?? []));
    this.#stage.viewer.element.classList.toggle("aiming", tool !== null);
    this.dispatchEvent(new Event("choose"));
  }

  pick([x, y]) {
    this.picked.push([x, y]);
    this.#layer.append(shape("path", { d: `M${x} ${y}h0`, class: "handle" }));
  }

  #trace(to) {
    const [[x1, y1], [x2, y2]] = [this.#from, to];
    const length = Math.hypot(x2 - x1, y2 - y1);
    if (!this.#holdsDraft && length * this.#stage.zoom < LEAST_DRAG_PX) return;
    if (this.current === "ruler") {
      this.measuredPx = length;
      const size = label([(x1 + x2) / 2, Math.min(y1, y2)], sizeInWords(this.#stage.page.mm_per_px, length));
      return this.#layer.replaceChildren(shape("line", { x1, y1, x2, y2 }), size);
    }
    if (!this.#holdsDraft) {
      const replaces = this.draft?.replaces ?? [];
      this.draft = Object.assign(new Draft(this.#stage, this.current, this.#from), { replaces });
      this.#holdsDraft = true;
      this.dispatchEvent(new Event("choose"));
    }
    this.draft.dragTo(to);
    this.#layer.replaceChildren(...this.draft.shapes);
  }

  #dragWindow(start) {
    const [low, high] = this.#stage.window;
    const dragging = new AbortController();
    const follow = (event) => {
      const right = (event.clientX - start.clientX) / DRAG_FOR_WHOLE_WINDOW_PX;
      const down = (event.clientY - start.clientY) / DRAG_FOR_WHOLE_WINDOW_PX;
      this.#stage.setWindow((low + high) / 2 + down * (high - low), (high - low) * 4 ** right);
    };
    addEventListener("pointermove", follow, { signal: dragging.signal, capture: true });
    addEventListener("pointerup", () => dragging.abort(), { signal: dragging.signal, capture: true });
  }

  #linkSliders() {
    const [level, width] = ["level", "width"].map((id) => document.getElementById(id));
    for (const slider of [level, width]) {
      slider.addEventListener("input", () => this.#stage.setWindow(level.valueAsNumber, width.valueAsNumber));
      // Or the arrow keys would go on moving the slider.
      slider.addEventListener("pointerup", () => slider.blur());
    }
    this.#stage.addEventListener("window", () => {
      const [low, high] = this.#stage.window;
      level.max = width.max = this.#stage.white;
      level.value = level.nextElementSibling.value = Math.floor((low + high) / 2);
      width.value = width.nextElementSibling.value = high - low;
    });
  }
}
