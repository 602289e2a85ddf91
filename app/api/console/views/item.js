// The catalogue, and one item of it: its attributes, ratings and neighbours, and its editing.

import { exchange, get, send } from "../api.js";
import { fill, h } from "../dom.js";
import { counted, day, nameOf, valueText, whole } from "../format.js";
import { spreadChart } from "../parts/charts.js";
import { curlButton } from "../parts/curl.js";
import * as page from "../parts/page.js";
import { estimate } from "../parts/rating.js";
import { itemSearch } from "../parts/search.js";
import { service } from "../service.js";
import { editCard } from "./item/edit.js";
import { similar, together } from "./item/neighbours.js";

// These bring someone back to where they left the catalogue.
const searched = {};
let opened = null;

export const itemView = (id) => (id === null ? catalogue() : details(id));

const hiddenBadge = (item) => item.hidden && h("span.badge.behind", "Hidden");

async function catalogue() {
  const { hasRatings, hasEvents } = service;
  const columns = ["Item", hasEvents && "Events", hasRatings && "Ratings", hasRatings && "Mean"];
  const row = (item) => {
    const link = page.itemLink(item);
    link.autofocus = item.item_id === opened;
    link.addEventListener("click", () => (opened = item.item_id));
    return [
      h("div.what", h("div", link, " ", hiddenBadge(item)), h("small.quiet", about(item))),
      hasEvents && whole(item.events),
      hasRatings && whole(item.count),
      hasRatings && (item.mean === null ? "–" : estimate(item.mean)),
    ];
  };
  const search = await itemSearch((items) => page.table(columns, items.map(row)), searched);
  opened = null;
  const subtitle = "The busiest first. Open one for its attributes and its neighbours.";
  const copy = curlButton(() => [search.request()]);
  return [
    page.heading("Items", subtitle, copy),
    page.card("Catalogue", search.count, search.input, search.results),
  ];
}

function about(item) {
  const parts = [item.title !== null && `id ${item.item_id}`, item.categories.join(", ")];
  return parts.filter(Boolean).join(" · ");
}

async function details(id) {
  const steps = ["items", id];
  const requests = [get(steps), get([...steps, "spread"])];
  const record = await exchange(requests[0]);
  const [{ spread }, ...lists] = await Promise.all([
    send(requests[1]),
    similar(id),
    ...(service.hasEvents ? [together(id)] : []),
  ]);
  const [head, entry] = [h("div"), h("div")];
  const draw = (item) => {
    const title = [h("bdi", nameOf(item)), " ", hiddenBadge(item)];
    const copy = curlButton(() => [...requests, ...lists.flatMap((list) => list.requests())]);
    fill(head, page.heading(title, about(item), copy));
    fill(entry, attributesCard(item));
  };
  draw(record.value);
  const { count, mean } = record.value;
  const summary = mean !== null && [counted(count, "rating"), ", mean ", estimate(mean)];
  const cards = lists.map((list) => list.card);
  return [
    head,
    h(
      "div.grid.narrow-first",
      h(
        "div.stack",
        entry,
        service.hasRatings && page.card("Ratings", summary, spreadChart(spread)),
        !service.readOnly && editCard(steps, record, draw),
      ),
      h("div.stack", cards),
    ),
  ];
}

function attributesCard({ description, published_at: published, attributes, events }) {
  const pairs = Object.entries(attributes).map(([name, value]) => [name, valueText(value)]);
  return page.card(
    "Attributes",
    service.hasEvents && counted(events, "event"),
    description && h("p.description", { dir: "auto" }, description),
    page.facts([...pairs, ["published_at", published ? day(published) : "not known"]]),
  );
}
