// What the guest has done, and the controls for doing it. It outlasts a view, but not the page.

import { h, icon } from "../../dom.js";
import { nameOf } from "../../format.js";
import { roving } from "../../parts/focus.js";
import { card } from "../../parts/page.js";
import { givenRating, ratingInput } from "../../parts/rating.js";
import { service, typeFor } from "../../service.js";

// For each kind of event, its button and its past.
const DEEDS = { view: ["View", "viewed"], cart: ["Cart", "in cart"], purchase: ["Buy", "bought"] };
const RATING = "rating";

// Oldest first. Each has an `item`, a `kind`, and for a rating its value.
let steps = [];

const stepFor = (item, kind) =>
  steps.find((step) => step.item.item_id === item.item_id && step.kind === kind);

/** The guest's part of a list's body. */
export function visit() {
  const rating = ({ item, rating }) => ({ item_id: item.item_id, rating });
  const event = ({ item, kind }) => ({ item_id: item.item_id, type: typeFor(kind) });
  return {
    ratings: steps.filter(({ kind }) => kind === RATING).map(rating),
    events: steps.filter(({ kind }) => kind !== RATING).map(event),
  };
}

/** The ids of what is in the cart, and not yet bought. */
export const cart = () =>
  steps
    .filter(({ item, kind }) => kind === "cart" && !stepFor(item, "purchase"))
    .map(({ item }) => item.item_id);

/** An import may have changed the scale. */
export function dropRatingsOffScale() {
  const { minimum, maximum } = service.scale;
  steps = steps.filter(({ rating }) => !(rating < minimum || rating > maximum));
}

export function controls(item, onChange) {
  const set = (kind, isDone, rating) => {
    const old = stepFor(item, kind);
    steps = [...steps.filter((step) => step !== old), ...(isDone ? [{ item, kind, rating }] : [])];
    onChange();
  };
  const deed = ([kind, [label]]) => {
    const isDone = Boolean(stepFor(item, kind));
    return h(
      "button",
      { "aria-pressed": String(isDone), onclick: () => set(kind, !isDone) },
      label,
    );
  };
  const rate = (rating) => set(RATING, rating !== undefined, rating);
  const bar = { role: "toolbar", "aria-label": `Shop for ${nameOf(item)}` };
  return h(
    "div.controls",
    service.hasRatings && ratingInput(nameOf(item), stepFor(item, RATING)?.rating, rate),
    h("div.deeds", bar, Object.entries(DEEDS).map(deed)),
  );
}

export function visitCard(onChange) {
  const keep = (kept) => {
    steps = kept;
    onChange();
  };
  const chip = (step) => {
    const { item, kind, rating } = step;
    const onclick = () => keep(steps.filter((other) => other !== step));
    return h(
      "li",
      h("bdi", nameOf(item)),
      kind === RATING ? givenRating(rating) : h("span.rating.quiet", DEEDS[kind][1]),
      h("button", { "aria-label": `Remove ${nameOf(item)}`, onclick }, icon("close")),
    );
  };
  return card(
    "Your visit",
    steps.length > 0 && h("button.link", { onclick: () => keep([]) }, "Clear"),
    steps.length
      ? roving(h("ul.chips", steps.map(chip)))
      : h("p.quiet", "Nothing yet, so the list is what any new visitor would get."),
  );
}
