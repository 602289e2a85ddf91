// One timeline of what a user has rated and done, a page at a time.

import { fill, h } from "../../dom.js";
import { day, moment, whole } from "../../format.js";
import { select } from "../../parts/form.js";
import { loader } from "../../parts/loading.js";
import { button, card, itemLink, nothing, table } from "../../parts/page.js";
import { givenRating } from "../../parts/rating.js";
import { described, service } from "../../service.js";
import { eventPages, newestFirst, NO_EVENTS } from "./history.js";

const SHOWN_AT_ONCE = 12;

export async function timeline(id, ratings, events) {
  const choices = choicesFor(id, ratings, events);
  const [rows, range] = [h("div"), h("span.quiet")];
  let [first, isLast] = [0, true];
  const load = async () => {
    const [part, start] = [choices.get(choice.value), first];
    await part.events.reach(start + SHOWN_AT_ONCE + 1);
    const all = [...part.ratings, ...part.events.rows].sort(part.order);
    const shown = await described(all.slice(start, start + SHOWN_AT_ONCE));
    return { shown, count: all.length, isWhole: part.events.isWhole };
  };
  const update = loader(rows, load, ({ shown, count, isWhole }) => {
    const end = first + shown.length;
    isLast = end === count;
    fill(range, `${whole(first + 1)}–${whole(end)} of ${isWhole ? "" : "over "}${whole(count)}`);
    [back.ariaDisabled, next.ariaDisabled] = [String(first === 0), String(isLast)];
    pager.hidden = count <= SHOWN_AT_ONCE;
    const columns = ["Item", "What", "When"];
    fill(rows, count ? table(columns, shown.map(cells)) : nothing("Nothing of this kind."));
  });
  const goTo = (place) => {
    // Whether there is a page after this one shows only once it has come.
    [first, isLast] = [place, true];
    update();
  };
  const back = button("Previous", () => first > 0 && goTo(first - SHOWN_AT_ONCE));
  const next = button("Next", () => isLast || goTo(first + SHOWN_AT_ONCE));
  const pager = h("div.spread", range, h("div.actions", back, next));
  const options = [...choices.keys()].map((label) => [label, label]);
  const choice = select("Show", options, () => goTo(0));
  await update();
  return card("Timeline", choice, rows, pager);
}

function choicesFor(id, ratings, events) {
  const byRating = (sign) => ({
    ratings,
    events: NO_EVENTS,
    order: (a, b) => sign * (a.rating - b.rating),
  });
  const ofType = (type) => [
    `Only ${type}`,
    { ratings: [], events: eventPages(id, type), order: newestFirst },
  ];
  const rated = { "Highest ratings": byRating(-1), "Lowest ratings": byRating(1) };
  return new Map([
    ["Newest first", { ratings, events, order: newestFirst }],
    ...(ratings.length ? Object.entries(rated) : []),
    ...(events.rows.length ? service.eventTypes.map(ofType) : []),
  ]);
}

function cells(row) {
  const { type, timestamp: time, order_id: order } = row;
  return [
    h("div.what", itemLink(row), order && h("small.quiet", "Order ", h("bdi", order))),
    type ? h("span.badge", type) : givenRating(row.rating),
    h("span.quiet", { title: time && moment(time) }, time ? day(time) : "no time"),
  ];
}
