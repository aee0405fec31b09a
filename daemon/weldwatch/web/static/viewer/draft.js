// A flaw that is being drawn or resized, and is not saved yet. Points are [x, y] in pixels of the original.
import { label, shape, sizeInWords } from "./marks.js";

const GRIP_PX = 10;
const USUAL_WIDTH_PX = 8;
const MOST_POINTS = 500;

const distance = ([x1, y1], [x2, y2]) => Math.hypot(x2 - x1, y2 - y1);
const moved = ([x, y], [dx, dy], by) => [x + dx * by, y + dy * by];
const dot = ([x1, y1], [x2, y2]) => x1 * x2 + y1 * y2;

export class Draft {
  // A line's ends, a circle's diameter, or an outline.
  points;
  replaces = [];
  #stage;
  #grip = 1;

  constructor(stage, form, start) {
    this.#stage = stage;
    this.form = form;
    this.points = [start, start];
    this.width = Math.max(USUAL_WIDTH_PX / stage.zoom, 1);
  }

  // Lies along the indication, at its recorded size.
  static over(stage, { number, outlines, length, width, is_round }) {
    const points = outlines.flat();
    const mean = (of) => points.reduce((sum, point) => sum + of(point), 0) / points.length;
    const [cx, cy] = [mean(([x]) => x), mean(([, y]) => y)];
    const angle = Math.atan2(mean(([x, y]) => 2 * (x - cx) * (y - cy)), mean(([x, y]) => (x - cx) ** 2 - (y - cy) ** 2)) / 2;
    const along = [Math.cos(angle), Math.sin(angle)];
    const places = points.map(([x, y]) => dot([x - cx, y - cy], along));
    const middle = (Math.min(...places) + Math.max(...places)) / 2;
    const draft = new Draft(stage, is_round ? "circle" : "line");
    draft.points = [-1, 1].map((side) => stage.onFilm(moved([cx, cy], along, middle + (side * length) / 2)));
    return Object.assign(draft, { width, replaces: [number] });
  }

  get length() {
    return Math.max(...this.points.map((point) => distance(this.points[0], point)));
  }

  get box() {
    const reach = { line: this.width / 2, circle: this.length / 2, outline: 0 }[this.form];
    const points = this.form === "circle" ? [this.#middle] : this.points;
    const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
      const values = points.map((point) => point[axis]);
      return [Math.min(...values) - reach, Math.max(...values) + reach];
    });
    return [left, top, right - left, bottom - top];
  }

  // As the API takes it.
  get sketch() {
    const every = Math.ceil(this.points.length / MOST_POINTS);
    const points = this.points.filter((_, index) => index % every === 0);
    return { [this.form]: this.form === "line" ? { ends: points, width: this.width } : points };
  }

  // Takes hold of the handle at this point, if there is one.
  grab(point) {
    const gaps = this.#handles.map((handle) => distance(handle, point) * this.#stage.zoom);
    this.#grip = gaps.indexOf(Math.min(...gaps));
    return gaps[this.#grip] <= GRIP_PX;
  }

  dragTo(point) {
    if (this.form === "outline") this.points.push(point);
    else if (this.#grip < 2) this.points[this.#grip] = point;
    else this.width = Math.max(2 * Math.abs(dot(moved(point, this.#middle, -1), this.#across)), 1);
  }

  get shapes() {
    const handles = this.#handles.map(([x, y]) => shape("path", { d: `M${x} ${y}h0`, class: "handle" }));
    const scale = this.#stage.page.mm_per_px;
    const [cx, cy] = this.#middle;
    if (this.form === "outline") return [shape("polygon", { points: this.points.flat().join(" ") })];
    if (this.form === "circle") {
      return [shape("circle", { cx, cy, r: this.length / 2 }), ...handles, label(this.box, sizeInWords(scale, this.length))];
    }
    const [from, to] = this.points;
    const corners = [[from, 1], [to, 1], [to, -1], [from, -1]].map(([end, side]) => moved(end, this.#across, (side * this.width) / 2));
    const size = label(this.box, sizeInWords(scale, this.length, this.width));
    return [shape("polygon", { points: corners.flat().join(" ") }), ...handles, size];
  }

  get #middle() {
    const [[x1, y1], [x2, y2]] = this.points;
    return [(x1 + x2) / 2, (y1 + y2) / 2];
  }

  get #across() {
    const [[x1, y1], [x2, y2]] = this.points;
    return moved([0, 0], [y1 - y2, x2 - x1], 1 / (this.length || 1));
  }

  get #handles() {
    if (this.form === "outline") return [];
    return this.form === "line" ? [...this.points, moved(this.#middle, this.#across, this.width / 2)] : this.points;
  }
}
