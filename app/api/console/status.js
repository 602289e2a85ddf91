// Whether the service answers. A banner says so on every view, and what has failed is tried again.

import { get, send } from "./api.js";
import { fill, h } from "./dom.js";
import { capitalised } from "./format.js";

const PAUSE_MS = 2_000;
// A frozen service keeps its connections open, so only a deadline gives it away.
const PATIENCE_MS = 4_000;
const waiting = new Set();

/** Calls `retry` once, when the service is next seen to answer, if that can mend `failure`. */
export function retryLater(failure, retry) {
  if (failure.isPassing) waiting.add(retry);
}

/** Runs `work` again and again, with a pause, while the tab is in view and until `signal`. */
export async function repeat(milliseconds, signal, work) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
    if (signal?.aborted) return;
    if (!document.hidden) await work();
  }
}

export function watchService(banner) {
  const say = (text, isAway) => {
    document.body.classList.toggle("away", isAway);
    // A screen reader would read the same words out again.
    if (banner.textContent !== text) fill(banner, text ? h("p", { role: "alert" }, text) : null);
  };
  repeat(PAUSE_MS, null, async () => {
    try {
      const parts = (await send(get(["ready"]), PATIENCE_MS)).failing.join(", ");
      say(parts && `The service answers, but this is failing: ${parts}. Overview says why.`, false);
    } catch ({ message }) {
      return say(`${capitalised(message)}. This page may be out of date; it keeps trying.`, true);
    }
    const due = [...waiting];
    waiting.clear();
    for (const retry of due) retry();
  });
}
