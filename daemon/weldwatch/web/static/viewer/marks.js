// Outlines over the film, and the strip below it that shows where the view is.
import { boxQuery, grown, overlap } from "./stage.js";

export function shape(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

function rectangle([x, y, width, height], className) {
  return shape("rect", { x, y, width, height, class: className });
}

export function label([x, y], text) {
  return shape("g", { transform: `translate(${x} ${y})` }, shape("text", { y: -7 }, text));
}

export function sizeInWords(mmPerPx, ...pixels) {
  const sizes = pixels.map((each) => (mmPerPx ? (each * mmPerPx).toFixed(2) : Math.round(each)));
  return `${sizes.join(" × ")} ${mmPerPx ? "mm" : "px (no scale)"}`;
}

// A tick beyond each end, since a line on the wire would hide it.
function wireMarks({ ends: [[x1, y1], [x2, y2]], name }, index, all) {
  const [dx, dy] = [(x2 - x1) / 12, (y2 - y1) / 12];
  const ticks = shape("path", { d: `M${x1 - dx / 3} ${y1 - dy / 3}l${-dx} ${-dy}M${x2 + dx / 3} ${y2 + dy / 3}l${dx} ${dy}` });
  const words = name ?? (index === 0 ? `${all.length} seen` : "");
  return [ticks, label(y1 < y2 ? [x1 - dx, y1 - dy] : [x2 + dx, y2 + dy], words)];
}

const LETTER_PX = [11, 16];
// The sign says what the colour says.
const SIGNS = { unreviewed: "", confirmed: " ✓", dismissed: " ✕" };

export class Marks {
  #stage;
  // The one that matters most first.
  #labels = [];
  #labelledAt = null;
  #over = document.getElementById("marks");
  #strip = document.getElementById("strip");

  constructor(stage) {
    this.#stage = stage;
    stage.addEventListener("move", () => this.#follow());
    stage.addEventListener("ready", () => this.#sketch());
    const steer = (event) => {
      if (event.buttons !== 1 || !stage.isOpen) return;
      const toFilm = this.#strip.getScreenCTM().inverse();
      const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toFilm);
      stage.centreOn([x, y]);
    };
    this.#strip.addEventListener("pointerdown", steer);
    this.#strip.addEventListener("pointermove", steer);
  }

  draw(page, shown, active) {
    const classOf = (each) => `${each.review} ${each.number === active ? "active" : ""}`;
    const polygons = (outlines) => outlines.map((points) => shape("polygon", { points: points.flat().join(" ") }));
    const margin = Math.min(page.seam[2], page.seam[3]) / 40;
    this.#over.querySelector(".region").replaceChildren(...polygons(page.inspected));
    const beltMarks = page.belt.map(({ number, at }) => label(at, number));
    this.#over.querySelector(".read").replaceChildren(...page.iqis.flatMap((iqi) => iqi.wires.flatMap(wireMarks).reverse()), ...beltMarks);
    this.#over.querySelector(".outlines").replaceChildren(
      ...shown.map((each) => {
        const isActive = each.number === active;
        const box = isActive ? grown(each.box, margin) : each.box;
        const tag = label(box, `${each.number}${isActive ? ` ${each.label}` : ""}${SIGNS[each.review]}`);
        const frame = isActive ? [rectangle(box, "")] : [];
        return shape("g", { class: classOf(each) }, ...polygons(each.outlines), ...frame, tag);
      }),
    );
    const texts = (selector) => [...this.#over.querySelectorAll(`${selector} text`)];
    this.#labels = [...texts(".outlines .active"), ...texts(".outlines > :not(.active)"), ...texts(".read")];
    if (this.#stage.isOpen) this.#thinLabels(this.#stage.zoom);
    this.#strip.setAttribute("viewBox", page.seam.join(" "));
    this.#strip
      .querySelector(".outlines")
      .replaceChildren(...shown.map((each) => rectangle(grown(each.box, margin), classOf(each))));
  }

  #sketch() {
    const { url, seam } = this.#stage.page;
    const [x, y, width, height] = seam;
    const href = `${url}/sketch?${boxQuery(seam)}`;
    if (this.#strip.querySelector("image")?.getAttribute("href") === href) return;
    this.#strip.querySelector(".film").replaceChildren(shape("image", { x, y, width, height, href }));
  }

  // A label that would cover an earlier one shows only once there is room.
  #thinLabels(zoom) {
    const taken = [];
    for (const text of this.#labels) {
      const { e: x, f: y } = text.parentNode.transform.baseVal.getItem(0).matrix;
      const box = [x * zoom, y * zoom, LETTER_PX[0] * text.textContent.length, LETTER_PX[1]];
      const isCovered = taken.some((other) => overlap(box, other));
      text.classList.toggle("covered", isCovered);
      if (!isCovered) taken.push(box);
    }
    this.#labelledAt = zoom;
  }

  #follow() {
    const { view, zoom } = this.#stage;
    this.#over.setAttribute("viewBox", view.join(" "));
    if (zoom !== this.#labelledAt) this.#thinLabels(zoom);
    this.#over.style.setProperty("--unzoom", 1 / zoom);
    this.#strip.querySelector(".view").replaceChildren(rectangle(view, ""));
  }
}
