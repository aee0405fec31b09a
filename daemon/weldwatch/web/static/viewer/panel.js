// The list beside the film, and the decisions made in it. The server draws it again after each one.
import { ask, sentence, tell } from "./dialogs.js";
import { request } from "./requests.js";

export class Panel extends EventTarget {
  film = null;
  active = null;
  // For the decision under way. It is emptied once that is saved.
  reason = "";
  #element = document.getElementById("findings");

  constructor() {
    super();
    this.#read();
  }

  get indication() {
    return this.film.indications.find((each) => each.number === this.active);
  }

  get undecided() {
    return this.film.indications.filter((each) => each.relevant && each.review === "unreviewed");
  }

  select(number) {
    this.active = number ?? null;
    this.#highlight();
    this.dispatchEvent(new Event("select"));
  }

  step(direction) {
    const numbers = this.film.indications.map((each) => each.number);
    const index = numbers.indexOf(this.active);
    this.select(index < 0 ? numbers.at(direction > 0 ? 0 : -1) : numbers[index + direction]);
  }

  selectNextUndecided() {
    const { undecided } = this;
    this.select((undecided.find((each) => each.number > this.active) ?? undecided[0])?.number);
  }

  // Gives the server's answer, or false if the person backs out. Throws if the server refuses.
  async decide(decision) {
    this.reason = decision.reason || this.reason;
    const body = { ...decision, reason: this.reason, revision: this.film.revision };
    let saved;
    try {
      saved = await (await request(`/api/v1/films/${this.film.id}/decisions`, body)).json();
    } catch (refusal) {
      if (refusal.code === "conflict") await this.#reload();
      const wanted = { reason_needed: "reason", concession_needed: "concession" }[refusal.code];
      if (!wanted) throw refusal;
      const answer = await ask(`ask-${wanted}`, { question: sentence(refusal.message) });
      return answer !== null && this.decide({ ...decision, [wanted]: answer[wanted] });
    }
    this.reason = "";
    tell("");
    await this.#reload();
    return saved;
  }

  async #reload() {
    const html = await (await request(`/films/${this.film.id}/panel`)).text();
    const { scrollTop } = this.#element.querySelector(".scrolls");
    const { inspection } = this.film;
    this.#element.innerHTML = html;
    this.#element.querySelector(".scrolls").scrollTop = scrollTop;
    this.#read();
    // A new inspection numbers the indications afresh.
    if (inspection !== this.film.inspection) {
      this.active = null;
      this.dispatchEvent(new Event("renumber"));
    }
    this.#highlight();
    this.dispatchEvent(new Event("change"));
  }

  #read() {
    this.film = JSON.parse(document.getElementById("film-data").textContent);
  }

  #highlight() {
    for (const card of this.#element.querySelectorAll(".indication")) {
      const isActive = Number(card.dataset.number) === this.active;
      card.setAttribute("aria-current", isActive);
      if (isActive) card.scrollIntoView({ block: "nearest" });
    }
  }
}
