// Commands act in the order given, each once the one before is saved.
import { tell } from "./dialogs.js";

let pending = Promise.resolve();
let round = 0;

// A command that gives false or throws drops those behind it. `afterwards` runs either way.
export function enqueue(command, afterwards) {
  const queuedIn = round;
  pending = pending.then(async () => {
    try {
      if (queuedIn === round && (await command()) === false) round += 1;
    } catch (refusal) {
      round += 1;
      tell(refusal.message, { fault: true });
    }
    afterwards?.();
  });
}

// What was typed before a question showed may have been its answer, and must not run as commands.
document.addEventListener("asking", () => (round += 1));
