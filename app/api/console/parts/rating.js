// Giving and showing a rating: thumbs, stars or numbers, whichever suits the scale.

import { h, icon } from "../dom.js";
import { counted, fixed, plain } from "../format.js";
import { service } from "../service.js";

function kind() {
  const { minimum, maximum } = service.scale;
  if (minimum === 0 && maximum === 1) return "thumbs";
  return minimum >= 0 && minimum <= 1 && [3, 4, 5].includes(maximum) ? "stars" : "numbers";
}

/** Each is a value, a label and a face. */
function choices() {
  const { minimum, maximum } = service.scale;
  if (kind() === "thumbs") {
    return [
      [0, "Dislike", icon("down")],
      [1, "Like", icon("up")],
    ];
  }
  if (kind() === "stars") {
    return Array.from({ length: maximum }, (_, n) => [n + 1, counted(n + 1, "star"), icon("star")]);
  }
  const digits = Number.isInteger(minimum) && Number.isInteger(maximum) ? 0 : 3;
  const at = (quarter) => Number((minimum + ((maximum - minimum) * quarter) / 4).toFixed(digits));
  const values = new Set([0, 1, 2, 3, 4].map(at));
  return [...values].map((value) => [value, plain(value), plain(value)]);
}

/** For a row of a `roving` list. Choosing the current value again gives undefined. */
export function ratingInput(name, current, onRate) {
  const buttons = choices().map(([value, label, face]) => {
    const onclick = () => onRate(value === current ? undefined : value);
    const state = { "aria-pressed": String(value === current) };
    return h("button", { type: "button", "aria-label": label, value, onclick, ...state }, face);
  });
  return h(`div.rate.${kind()}`, { role: "toolbar", "aria-label": `Rate ${name}` }, buttons);
}

export function givenRating(value) {
  if (kind() === "thumbs" && Number.isInteger(value)) {
    const label = { role: "img", "aria-label": value ? "liked" : "disliked" };
    return h("span.rating", label, icon(value ? "up" : "down"));
  }
  return h("span.rating", plain(value), kind() === "stars" && icon("star"));
}

/** A mean or a prediction. For thumbs, that is a share of likes. */
export function estimate(value) {
  if (kind() === "thumbs") return h("span.rating", `${Math.round(value * 100)}%`, icon("up"));
  const digits = service.scale.maximum - service.scale.minimum < 2 ? 2 : 1;
  return h("span.rating", fixed(value, digits), kind() === "stars" && icon("star"));
}
