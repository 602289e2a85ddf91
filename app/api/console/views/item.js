// The catalogue, and one item of it: its ratings, neighbours and deviations, and its editing.

import { get, request, send } from "../api.js";
import { fill, h } from "../dom.js";
import { algorithmName, counted, fixed, nameOf, whole } from "../format.js";
import { spreadChart } from "../parts/charts.js";
import { curlButton } from "../parts/curl.js";
import * as page from "../parts/page.js";
import { estimate } from "../parts/rating.js";
import { itemSearch } from "../parts/search.js";
import { service } from "../service.js";

export const itemView = (id) => (id === null ? catalogue() : details(id));

const hiddenBadge = (item) => item.hidden && h("span.badge.behind", "Hidden");

async function catalogue() {
  const row = (item) => [
    h("div.what", h("div", page.itemLink(item), " ", hiddenBadge(item)), about(item)),
    whole(item.count),
    item.mean === null ? "–" : estimate(item.mean),
  ];
  const search = await itemSearch((items) =>
    page.table(["Item", "Ratings", "Mean"], items.map(row)),
  );
  const subtitle = "Open one for its ratings, neighbours and deviations.";
  return [
    page.heading(
      "Items",
      subtitle,
      curlButton(() => [search.request()]),
    ),
    page.card("Catalogue", "Most rated first", search.input, search.results),
  ];
}

function about(item) {
  const parts = [item.title !== null && `id ${item.item_id}`, item.categories.join(", ")];
  return h("small.quiet", parts.filter(Boolean).join(" · "));
}

async function details(id) {
  const requests = [get(["items", id]), get(["items", id, "spread"])];
  const item = await send(requests[0]);
  const [{ spread }, near] = await Promise.all([send(requests[1]), neighbours(id)]);
  const head = h("div");
  const drawHead = (shown) => {
    const title = [h("bdi", nameOf(shown)), " ", hiddenBadge(shown)];
    const copy = curlButton(() => [...requests, ...near.requests()]);
    fill(head, page.heading(title, about(shown).textContent, copy));
  };
  drawHead(item);
  const mean = item.mean !== null && [
    counted(item.count, "rating"),
    ", mean ",
    estimate(item.mean),
  ];
  return [
    head,
    h(
      "div.grid.narrow-first",
      h(
        "div.stack",
        page.card("Ratings", mean, spreadChart(spread)),
        !service.readOnly && editor(item, drawHead),
      ),
      near.card,
    ),
  ];
}

async function neighbours(id) {
  const body = h("div");
  const similarRequest = () => get(["items", id, "similar"], { algorithm: algorithm.value });
  const deviationRequest = (other) => get(["items", other.item_id, "deviations", id]);
  const row = async (other) => {
    // One neighbour that cannot be asked for should not cost the whole table.
    const { deviation, count } = await send(deviationRequest(other)).catch(() => ({}));
    const filler = other.source !== "similar" && h("span.badge", other.source);
    return [
      [page.itemLink(other), " ", filler],
      filler ? "–" : fixed(other.score, 2),
      count ? fixed(deviation, 2, "exceptZero") : "–",
      count === undefined ? "–" : whole(count),
    ];
  };
  let nearest = [];
  const update = page.loader(body, async () => {
    const { items } = await send(similarRequest());
    nearest = items.slice(0, 1);
    if (!items.length) return page.nothing("No neighbours yet.");
    const columns = ["Item", "Score", "Deviation", "Rated both"];
    return page.table(columns, await Promise.all(items.map(row)));
  });
  const names = ["auto", "item_cosine"].map((name) => [name, algorithmName(name)]);
  const algorithm = page.select("Algorithm", names, update);
  await update();
  const note = h(
    "small.quiet",
    "A deviation is how much higher the neighbour is rated than this item, on average, by the ",
    "users who rated both. Slope One predicts from these.",
  );
  return {
    card: page.card("Neighbours", algorithm, body, note),
    requests: () => [similarRequest(), ...nearest.map(deviationRequest)],
  };
}

function editor(item, onSaved) {
  const title = h("input", { value: item.title ?? "" });
  const categories = h("textarea", { rows: 3 }, item.categories.join("\n"));
  const hidden = h("input", { type: "checkbox", checked: item.hidden });
  const typed = () => ({
    title: title.value.trim() || null,
    categories: categories.value
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean),
    hidden: hidden.checked,
  });
  let saved = typed();
  const status = h("div", { role: "status" });
  const store = async () => {
    // Only what was edited, so that hiding an item cannot undo someone else's new title.
    const fields = typed();
    const isEdited = ([name, value]) => JSON.stringify(value) !== JSON.stringify(saved[name]);
    const body = Object.fromEntries(Object.entries(fields).filter(isEdited));
    const { position } = await send(request("PUT", ["items", item.item_id], { body }));
    saved = fields;
    onSaved(await send(get(["items", item.item_id], { min_position: position })));
    return h("span.good", "Saved");
  };
  const form = page.form(
    page.loader(status, store),
    page.field("Title", title),
    page.field("Categories", categories, "One a line."),
    page.tick("Hide from every list", hidden),
    h("div.inline", h("button.button.primary", "Save"), status),
  );
  form.addEventListener("input", () => fill(status));
  return page.card("Edit", null, form);
}
