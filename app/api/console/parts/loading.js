// Waiting for the service: a sign while it takes long, and then the result or the failure.

import { fill, h } from "../dom.js";
import { repeat, retryLater } from "../status.js";
import { problem } from "./page.js";

// A sign for a shorter wait would only flicker.
const SLOW_MS = 400;

/** Marks `element` as waiting if `promise` takes long. */
export async function whileBusy(element, promise, text = "Loading…") {
  const sign = h("p.loading", h("span", text));
  const timer = setTimeout(() => element.prepend(sign), SLOW_MS);
  try {
    return await promise;
  } finally {
    clearTimeout(timer);
    sign.remove();
  }
}

/**
 * Gives a function that runs `load` and hands the result to `draw`, or shows the failure in
 * `element` until the service is back. An answer that a later call has overtaken is dropped.
 */
export function loader(element, load, draw = (content) => fill(element, content)) {
  let newest = 0;
  const update = async () => {
    const turn = ++newest;
    element.ariaBusy = "true";
    try {
      const result = await whileBusy(element, load());
      if (turn === newest) draw(result);
    } catch (failure) {
      if (turn !== newest) return;
      fill(element, problem(failure));
      retryLater(failure, () => turn === newest && element.isConnected && update());
    }
    if (turn === newest) element.ariaBusy = "false";
  };
  return update;
}

/** As `loader`, for a write. It runs one at a time, and never again unasked. */
export function writer(element, write) {
  return async (...given) => {
    if (element.ariaBusy === "true") return;
    fill(element).ariaBusy = "true";
    try {
      fill(element, await whileBusy(element, write(...given), "Waiting…"));
    } catch (failure) {
      fill(element, problem(failure, failure.isUnanswered && UNCERTAIN));
    }
    element.ariaBusy = "false";
  };
}

export const UNCERTAIN = ", so this may or may not have been done. It is safe to try again.";

/** Keeps `element` up to date with what `load` makes, until `signal`. */
export async function live(element, milliseconds, signal, load) {
  const update = loader(element, load, (fresh) => {
    // Drawing the same again would end a selection or a tooltip.
    if (!element.lastChild?.isEqualNode(fresh)) fill(element, fresh);
  });
  await update();
  repeat(milliseconds, signal, update);
  return update;
}

/** Gives a function that calls `work` once the calls to it have paused. */
export function afterTyping(work, milliseconds = 150) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}
