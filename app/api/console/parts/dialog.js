// Dialogs, and the question before a step that cannot be undone.

import { h } from "../dom.js";
import { writer } from "./loading.js";
import { button } from "./page.js";

let farewell = null;

export function dialog(title, ...content) {
  const onclose = () => box.remove();
  const inside = h("div.stack", h("h2", title), content);
  const box = h("dialog", { "aria-label": title, onclose }, inside);
  document.body.appendChild(box).showModal();
  return box;
}

/** The button `label` runs `write`. The dialog stays if that fails. */
export function confirmation(title, content, label, write) {
  const outcome = h("div");
  const proceed = writer(outcome, async () => {
    await write(box);
    box.close();
  });
  const cancel = button("Cancel", () => box.close());
  const choices = h("div.actions", cancel, button(label, proceed, "destroy"));
  const box = dialog(title, content, outcome, choices);
}

/** Goes to `hash` in place of this address, whose record is gone, and has `notice` shown there. */
export function leaveFor(hash, notice) {
  farewell = notice;
  location.replace(hash);
}

export const isRecordGone = () => farewell !== null;

/** The notice that `leaveFor` has left, once. */
export function takeNotice() {
  const notice = farewell;
  farewell = null;
  return notice;
}
