// The commands that record something. One that gives false stops the keys behind it.
import { setJoint } from "../joints/dialog.js";
import { ask, tell } from "./dialogs.js";
import { overlap } from "./stage.js";
import { currentPage, goToNext, lookAtLead, lookAtWires, needNoDraft, needPicture, onPage, pageNumber, panel, tools } from "./view.js";

export function selected() {
  if (!panel.indication) throw new Error("No indication is selected.");
  return panel.active;
}

async function judge(verdict, kind, numbers) {
  if (!(await panel.decide({ action: "verdict", verdict, kind, numbers }))) return false;
  panel.selectNextUndecided();
}

async function judgeSelected(verdict, kind) {
  const number = selected();
  // Keys may run a little ahead of the tiles of the next indication, but not far.
  await needPicture(1500);
  return judge(verdict, kind, [number]);
}

// Saves a change of outlines, and selects what came of it.
async function edit(decision) {
  await needPicture();
  const saved = await panel.decide(decision);
  if (!saved) return false;
  tools.choose(null);
  panel.select(saved.number ?? panel.undecided[0]?.number);
  tell(panel.film.last_decision);
}

async function saveDraft(kind) {
  const { sketch, box } = tools.draft;
  let { replaces } = tools.draft;
  if (!replaces.length) {
    if (!kind) throw new Error("Give what you drew a name, with one of the names' keys.");
    const under = onPage().filter((each) => each.review !== "dismissed" && overlap(box, each.box) > 0.3);
    const alike = under.filter((each) => kind.startsWith(each.kind));
    const asked = alike.length ? alike : under;
    const question = `It lies on ${asked.map((each) => `${each.number} (${each.label})`).join(", ")}. Is that the same flaw?`;
    const answer = asked.length ? await ask("ask-same", { question }) : {};
    if (!answer) return false;
    if (answer.same) replaces = asked.map((each) => each.number);
  }
  return edit({ action: "draw", kind, ...sketch, page: pageNumber, replaces });
}

async function askQuality(look) {
  look();
  const answer = await ask("ask-quality");
  if (!answer) return false;
  const shown = ["identification", "position_marks", "sensitivity"].map((name) => [name, name in answer]);
  return panel.decide({ action: "quality", ...Object.fromEntries(shown), wire: answer.wire || null, density: answer.density });
}

// Asks for what the machine could not establish, and then for a reason if something is still missing.
async function settleQuality() {
  if (panel.undecided.length || !panel.film.missing.length) return {};
  const { reason } = panel;
  if (!(await askQuality(panel.film.shows_lead ? lookAtWires : lookAtLead))) return null;
  const question = `Say why the film is acceptable without ${panel.film.missing.join(" or ")}`;
  return panel.film.missing.length ? ask("ask-reason", { question, reason }) : { reason };
}

export const decisions = {
  confirm: () => (tools.draft ? saveDraft(null) : judgeSelected("confirmed", null)),
  rename: (kind) => (tools.draft ? saveDraft(kind) : judgeSelected("confirmed", kind)),
  dismiss: () => (tools.draft ? tools.choose(null) : judgeSelected("dismissed", null)),
  undo: () => (tools.draft ? tools.choose(null) : edit({ action: "undo" })),
  split: (at) => edit({ action: "split", number: selected(), at }),
  join: (number) => edit({ action: "join", numbers: [selected(), Number(number)] }),
  async rest(verdict) {
    needNoDraft();
    await needPicture();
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
    needNoDraft();
    await needPicture();
    const answer = disposition === "accept" ? await settleQuality() : {};
    if (!answer || !(await panel.decide({ action: "disposition", disposition, ...answer }))) return false;
    const saved = panel.film.proposed_by
      ? `Not accepted yet: ${name} waits for a second inspector.`
      : `Saved: ${disposition} for ${name}.`;
    if (!queued) return tell(saved);
    sessionStorage.setItem("done", saved);
    return goToNext({});
  },
  quality: () => askQuality(lookAtWires),
  joint: () => setJoint(panel),
  async scale(offered) {
    const measured = !offered && tools.measuredPx;
    const answer = await (measured
      ? ask("ask-length", { pixels: Math.round(measured) })
      : ask("ask-scale", { mm_per_px: offered ?? currentPage()?.mm_per_px?.toPrecision(4) }));
    if (!answer) return false;
    const mm_per_px = measured ? answer.mm / measured : answer.mm_per_px;
    if (!(await panel.decide({ action: "scale", mm_per_px, reason: answer.reason }))) return false;
    if (measured) tools.choose(null);
  },
  async belt() {
    const answer = await ask("ask-belt");
    const marks = tools.picked.map((at, index) => ({ at, number: Number(answer?.[`number${index}`]) }));
    tools.choose(null);
    return answer !== null && panel.decide({ action: "belt", marks, unit: answer.unit, page: pageNumber });
  },
};
