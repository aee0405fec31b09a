// The viewer's question of which joint a film shows.
import { ask, sentence } from "../viewer/dialogs.js";
import { Offers, jointDecision } from "./offers.js";

// Gives what `panel.decide` does. A name that the log lacks is saved only when it is given twice.
export async function setJoint(panel) {
  const form = document.querySelector("#ask-joint form");
  const { id, joint, line, segment } = panel.film;
  let values = { joint, line, segment };
  let unlogged = null;
  for (;;) {
    const offers = new Offers(form, id, () => form.querySelector(".primary").focus());
    offers.show(values.problem ? values.joint : "").catch(() => {});
    const answer = await ask("ask-joint", values);
    if (answer === null) return false;
    const name = `${answer.line}\n${answer.joint}`;
    try {
      return await panel.decide({ ...jointDecision(answer, name !== unlogged), reason: answer.reason });
    } catch (refusal) {
      if (!["not_logged", "several_joints"].includes(refusal.code)) throw refusal;
      unlogged = refusal.code === "not_logged" ? name : null;
      values = { ...answer, problem: sentence(refusal.message) + (unlogged ? " Save again to keep it." : "") };
    }
  }
}
