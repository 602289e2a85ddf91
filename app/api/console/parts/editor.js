// A form over one stored record. It never saves over a change that its user has not been told of,
// and after "Saved" it shows what is stored.

import { exchange, get, request, send } from "../api.js";
import { fill, h } from "../dom.js";
import { valueText } from "../format.js";
import { form, markFaults } from "./form.js";
import { writer } from "./loading.js";
import { button } from "./page.js";

let isOpenFormEdited = () => false;

/** Whether leaving the view would lose something that was typed. */
export const hasUnsavedEdits = () => isOpenFormEdited();

/** The record's `value` and `tag`, or null if there is none. */
export const readRecord = (steps, position) =>
  exchange(get(steps, { min_position: position })).catch((failure) =>
    failure.status === 404 ? null : Promise.reject(failure),
  );

/**
 * `record` is as first read. `labels` names the fields that the form holds.
 * `build` draws a value, or undefined for a new record. It gives the `content`, and `typed()` for
 * what that holds now; with `edited`, a set of fields, only those are sent. `atStake` takes out of
 * a value the parts that are neither to be sent nor to count as a conflict.
 */
export function editor({ steps, noun, record, labels, build, onStored }) {
  const [fields, status] = [h("div.stack"), h("div.outcome", { role: "status" })];
  const submit = h("button.button.primary", "Save");
  let base, part, drawn;
  const draw = (stored) => {
    [base, part] = [stored, build(stored?.value)];
    fill(fields, part.content);
    drawn = part.typed();
  };
  const atStake = (value) => (value && part.atStake?.(value)) ?? value;
  const adopt = (stored) => {
    draw(stored);
    onStored(stored.value);
  };

  /** Stores `wanted` in place of `over`, or tells what is there instead. */
  const store = async (wanted, over) => {
    const isSent = ([name]) => part.edited?.has(name) ?? true;
    const body = over ? Object.fromEntries(Object.entries(atStake(wanted)).filter(isSent)) : wanted;
    const rival = !over && (await readRecord(steps));
    if (rival) return contest(wanted, rival);
    try {
      const { position } = await send(request("PUT", steps, { body, tag: over?.tag }));
      const stored = await readRecord(steps, position);
      if (!stored) return contest(wanted, null);
      adopt(stored);
      return h("span.good", "Saved");
    } catch (failure) {
      const now = failure.status === 412 && (await readRecord(steps));
      if (now === false || now?.tag === over.tag) throw markFaults(fields, failure);
      return contest(wanted, now);
    }
  };
  const contest = (wanted, now) => {
    const force = (label) => button(label, () => save(() => wanted, now));
    if (!now) return conflict(`This ${noun} has been deleted.`, null, force("Create it again"));
    // What only matches the form, as after a reply that was lost, is no conflict.
    const [theirs, ...ours] = [now.value, base?.value, wanted].map(atStake);
    const isOther = (name) => !ours.some((own) => same(own?.[name], theirs[name]));
    const changed = Object.keys(labels).filter(isOther);
    if (!changed.length) return store(wanted, now);
    const row = (name) =>
      h("li", `${labels[name]}: `, h("bdi", valueText(theirs[name]) || "none"));
    const discard = () => {
      submit.focus();
      fill(status);
      adopt(now);
    };
    return conflict(
      `This ${noun} has changed since you opened it.`,
      h("ul", { "aria-label": "Stored now" }, changed.map(row)),
      [force("Save my changes anyway"), button("Discard my changes", discard)],
    );
  };
  const save = writer(status, async (read = part.typed, over = base) => {
    markFaults(fields);
    // What is typed meanwhile would be lost when the stored record is drawn.
    submit.focus();
    fields.inert = true;
    try {
      return await store(read(), over);
    } finally {
      fields.inert = false;
    }
  });

  draw(record);
  fields.addEventListener("input", () => fill(status));
  const element = form(save, fields, h("div.saving", submit, status));
  isOpenFormEdited = () => {
    try {
      return element.isConnected && !same(part.typed(), drawn);
    } catch {
      // What cannot be read is not what was drawn.
      return true;
    }
  };
  return { element, fields, submit, save, typed: () => part.typed() };
}

function conflict(text, details, choices) {
  const said = h("div.problem", { role: "alert" }, `${text} Nothing was saved.`, details);
  return h("div.stack", said, h("div.inline.wrapping", choices));
}

/** Whatever the order of the keys. */
function same(a, b) {
  if (!(a instanceof Object && b instanceof Object)) return a === b;
  return Object.keys({ ...a, ...b }).every((name) => same(a[name], b[name]));
}
