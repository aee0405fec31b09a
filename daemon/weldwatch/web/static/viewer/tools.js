// What dragging on the film does, besides moving it: measuring, drawing, and setting window and level.
import { label, rectangle, shape } from "./marks.js";

const LEAST_DRAG_PX = 4;
const DRAG_FOR_WHOLE_WINDOW_PX = 400;

export class Tools extends EventTarget {
  current = null;
  measuredPx = null;
  #stage;
  #layer = document.querySelector("#marks .tool");
  #from = null;

  constructor(stage) {
    super();
    this.#stage = stage;
    const { viewer } = stage;
    viewer.addHandler("canvas-press", (event) => {
      this.#from = this.current && stage.isOpen ? stage.pointAt(event.position) : null;
    });
    viewer.addHandler("canvas-drag", (event) => {
      if (!this.#from) return;
      event.preventDefaultAction = true;
      this.#trace(stage.pointAt(event.position));
    });
    viewer.addHandler("canvas-release", (event) => this.#from && this.#finish(stage.pointAt(event.position)));
    viewer.element.addEventListener("contextmenu", (event) => event.preventDefault());
    viewer.addHandler("canvas-nonprimary-press", (event) => event.button === 2 && this.#dragWindow(event.originalEvent));
    this.#linkSliders();
  }

  choose(tool) {
    this.current = tool === this.current ? null : tool;
    this.#from = this.measuredPx = null;
    this.#layer.replaceChildren();
    this.#stage.viewer.element.classList.toggle("aiming", this.current !== null);
    this.dispatchEvent(new Event("choose"));
  }

  #trace(to) {
    const [[x1, y1], [x2, y2]] = [this.#from, to];
    if (this.current === "draw") return this.#layer.replaceChildren(rectangle(boxBetween(this.#from, to), ""));
    this.measuredPx = Math.hypot(x2 - x1, y2 - y1);
    const scale = this.#stage.page.mm_per_px;
    const text = scale ? `${(this.measuredPx * scale).toFixed(2)} mm` : `${Math.round(this.measuredPx)} px (no scale)`;
    this.#layer.replaceChildren(shape("line", { x1, y1, x2, y2 }), label([(x1 + x2) / 2, Math.min(y1, y2)], text));
  }

  #finish(to) {
    const box = boxBetween(this.#from, to);
    const wasDragged = Math.max(box[2], box[3]) * this.#stage.zoom >= LEAST_DRAG_PX;
    if (wasDragged) this.#trace(to);
    this.#from = null;
    if (wasDragged && this.current === "draw") this.dispatchEvent(new CustomEvent("drawn", { detail: box }));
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

function boxBetween([x1, y1], [x2, y2]) {
  const [left, top] = [Math.floor(Math.min(x1, x2)), Math.floor(Math.min(y1, y2))];
  return [left, top, Math.max(Math.ceil(Math.max(x1, x2)) - left, 1), Math.max(Math.ceil(Math.max(y1, y2)) - top, 1)];
}
