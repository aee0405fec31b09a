// The logged joints that are offered for a film, in the viewer's dialog and on the assignment page.
import { request } from "../viewer/requests.js";

export class Offers {
  #form;
  #list;
  #film;
  #asked = 0;
  #isLineTyped = false;

  // `chosen` is called once a click on an offer has filled in the form.
  constructor(form, film, chosen) {
    this.#form = form;
    this.#list = form.querySelector(".offers");
    this.#film = film;
    const { joint, line } = form.elements;
    line.oninput = () => (this.#isLineTyped = true);
    joint.oninput = () => {
      // The line that was there belongs to the joint that was there.
      if (!this.#isLineTyped) line.value = "";
      this.show(joint.value).catch(() => this.#list.replaceChildren());
    };
    this.#list.onclick = ({ target }) => {
      const offer = target.closest("button")?.offer;
      if (!offer) return;
      joint.value = offer.joint;
      line.value = offer.line ?? "";
      this.#isLineTyped = false;
      chosen(offer);
    };
  }

  async show(typed = "") {
    const asked = ++this.#asked;
    const offers = await (await request(`/films/${this.#film}/joints?${new URLSearchParams({ typed })}`)).json();
    // A button that is replaced in the middle of a click loses it.
    const isShown = JSON.stringify(offers) === JSON.stringify([...this.#list.children].map((each) => each.offer));
    if (asked === this.#asked && !isShown) this.#list.replaceChildren(...offers.map(button));
  }
}

// With `must_be_logged`, the server refuses a slip of the finger, and names the joints that may have been meant.
export function jointDecision({ joint, line, segment }, mustBeLogged) {
  const named = joint.trim();
  return { action: "joint", joint: named || null, line: named && line, segment: named && segment, must_be_logged: mustBeLogged };
}

function button(offer, index) {
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const notes = [offer.line && `line ${offer.line}`, offer.why, !offer.is_logged && "not in the log"];
  const made = Object.assign(element("button", ""), { type: "button", offer });
  made.append(element("kbd", index < 9 ? index + 1 : ""), element("b", offer.joint), element("small", notes.filter(Boolean).join(" · ")));
  return made;
}
