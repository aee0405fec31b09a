// Outlines over the film, and the strip below it that shows where the view is.
import { boxQuery, grown } from "./stage.js";

export function shape(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

export function rectangle([x, y, width, height], className) {
  return shape("rect", { x, y, width, height, class: className });
}

export function label([x, y], text) {
  return shape("g", { transform: `translate(${x} ${y})` }, shape("text", { y: -7 }, text));
}

// The sign says what the colour says.
const SIGNS = { unreviewed: "", confirmed: " ✓", dismissed: " ✕" };

export class Marks {
  #stage;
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

  draw(page, indications, active) {
    const shown = indications.filter((each) => each.page === page.number);
    const classOf = (each) => `${each.review} ${each.number === active ? "active" : ""}`;
    const polygons = (outlines) => outlines.map((points) => shape("polygon", { points: points.flat().join(" ") }));
    const margin = Math.min(page.seam[2], page.seam[3]) / 40;
    this.#over.querySelector(".region").replaceChildren(...polygons(page.inspected));
    this.#over.querySelector(".outlines").replaceChildren(
      ...shown.map((each) => {
        const isActive = each.number === active;
        const box = isActive ? grown(each.box, margin) : each.box;
        const tag = label(box, `${each.number}${isActive ? ` ${each.label}` : ""}${SIGNS[each.review]}`);
        const frame = isActive ? [rectangle(box, "")] : [];
        return shape("g", { class: classOf(each) }, ...polygons(each.outlines), ...frame, tag);
      }),
    );
    this.#strip.setAttribute("viewBox", page.seam.join(" "));
    this.#strip
      .querySelector(".outlines")
      .replaceChildren(...shown.map((each) => rectangle(grown(each.box, margin), classOf(each))));
  }

  #sketch() {
    const { url, seam } = this.#stage.page;
    const [x, y, width, height] = seam;
    const href = `${url}/sketch?${boxQuery(seam)}`;
    this.#strip.querySelector(".film").replaceChildren(shape("image", { x, y, width, height, href }));
  }

  #follow() {
    const { view, zoom } = this.#stage;
    this.#over.setAttribute("viewBox", view.join(" "));
    this.#over.style.setProperty("--unzoom", 1 / zoom);
    this.#strip.querySelector(".view").replaceChildren(rectangle(view, ""));
  }
}
