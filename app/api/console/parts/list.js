// A ranked list with its reasons, and how it differs from the one before.

import { send } from "../api.js";
import { h } from "../dom.js";
import { algorithmName, nameOf } from "../format.js";
import { described, service } from "../service.js";
import { roving } from "./focus.js";
import { itemLink, nothing } from "./page.js";
import { estimate, givenRating } from "./rating.js";

const SOURCES = {
  personal: "Fits this history as a whole",
  similar: "Similar by behaviour or by text",
  category: "In the same category",
  together: "Often taken together",
  trending: "Well liked of late",
  popular: "Well liked by everyone",
  latest: "Among the newest",
  boosted: "Boosted",
  pinned: "Pinned",
  new: "New, with little history yet",
};

/** The answer, with the titles of its reasons, which come as ids. */
export async function loadList(request) {
  const answer = await send(request);
  const withTitles = async ({ because = [], ...entry }) => ({
    ...entry,
    because: await described(because),
  });
  return { ...answer, items: await Promise.all(answer.items.map(withTitles)) };
}

/** Why `algorithm` has no list for someone who gave these ratings. */
export function whyEmpty(algorithm, ratings) {
  const name = algorithmName(algorithm);
  if (algorithm === "auto") return "Every item is already rated, seen, dismissed or hidden.";
  if (!ratings.length) return `${name} goes by a person's ratings alone, and there are none.`;
  if (algorithm === "bipolar_slope_one" && new Set(ratings.map((row) => row.rating)).size === 1) {
    return `${name} needs two different ratings, to tell likes from dislikes by their mean.`;
  }
  return `From these ratings, ${name} has no evidence for any item that is left to list.`;
}

/**
 * `empty` says why there are no entries. `before` holds the ids of the earlier list, and `control`
 * makes something for each row.
 * A `brief` list gives only the first reason, and keeps its rows level with those beside it.
 */
export function rankedList(entries, { empty, before, control, brief } = {}) {
  if (!entries.length) return nothing(empty);
  const row = (entry, place) =>
    h(
      "li",
      { "data-item": entry.item_id },
      h("span.rank", place + 1),
      h(
        "div.title",
        brief ? { title: nameOf(entry) } : {},
        itemLink(entry),
        movement(before, entry, place),
      ),
      reasons(brief ? entry.because.slice(0, 1) : entry.because, entry.source),
      control?.(entry),
      service.hasRatings &&
        h("span.predicted", { title: "Predicted rating" }, estimate(entry.predicted_rating)),
    );
  return roving(h(brief ? "ol.rows.ranked.brief" : "ol.rows.ranked", entries.map(row)));
}

/** Slides each row from where it stood in `before`. */
export function animate(list, before) {
  if (!before || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  list.querySelectorAll("li").forEach((row, place) => {
    const old = before.indexOf(row.dataset.item);
    const from = old < 0 ? { opacity: 0 } : { translate: `0 ${(old - place) * 100}%` };
    row.animate([{ ...from, offset: 0 }], { duration: 350, easing: "ease-out" });
  });
}

function movement(before, entry, place) {
  const old = before?.indexOf(entry.item_id) ?? place;
  if (old < 0) return h("span.move.entered", "new");
  if (old > place) return h("span.move.rose", `↑${old - place}`);
  return old < place && h("span.move", `↓${place - old}`);
}

function reasons(because, source) {
  // A pin is there whatever else speaks for it.
  if (!because.length || source === "pinned") return h("small.quiet.because", SOURCES[source]);
  const reason = (item, place) => [
    place > 0 && ", ",
    h("bdi", nameOf(item)),
    item.type && `\u00a0(${item.type})`,
    item.rating !== undefined && ["\u00a0", givenRating(item.rating)],
  ];
  const title = because.map(nameOf).join(", ");
  return h("small.quiet.because", { title }, "Because of ", because.map(reason));
}
