// Rating as a guest. The ratings travel with each request, and the service stores none of them.

import { request } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { algorithmName, counted, nameOf } from "../format.js";
import { curlButton } from "../parts/curl.js";
import { animate, loadList, rankedList } from "../parts/list.js";
import { card, heading, itemLink, loader, nothing } from "../parts/page.js";
import { givenRating, ratingInput } from "../parts/rating.js";
import { itemSearch } from "../parts/search.js";
import { service } from "../service.js";

const RANKING =
  "Auto ranks by what you are likely to want next. The others rank by predicted rating alone.";

// These outlast a look at another view, but not the page. Ratings are by item id, oldest first.
const guest = new Map();
const chosen = new Set(["auto"]);
let searched = "";

export async function tryView() {
  const { minimum, maximum } = service.scale;
  for (const [id, { rating }] of guest) if (rating < minimum || rating > maximum) guest.delete(id);
  const [own, lists] = [h("div.own"), h("div.lists")];
  const earlier = new Map();

  const rate = (item, rating) => {
    guest.delete(item.item_id);
    if (rating !== undefined) guest.set(item.item_id, { item, rating });
    changed();
  };
  const changed = () => {
    keepingFocus(search.results, search.redraw);
    keepingFocus(own, drawOwn, search.input);
    update();
  };
  const control = (item) =>
    ratingInput(nameOf(item), guest.get(item.item_id)?.rating, (rating) => rate(item, rating));
  const drawOwn = () => fill(own, ownRatings(rate, changed));

  const load = () =>
    Promise.all(algorithms().map(async (name) => [name, await loadList(listRequest(name))]));
  const drawList = ([name, entries], _, all) => {
    const before = earlier.get(name);
    earlier.set(
      name,
      entries.map((entry) => entry.item_id),
    );
    if (!entries.length && !guest.size) {
      return card(algorithmName(name), null, nothing("Rate an item to get a list."));
    }
    const alone = all.length === 1;
    const list = rankedList(entries, alone ? { before, control } : { before, brief: true });
    animate(list, before);
    return card(algorithmName(name), alone && "Predicted rating", list);
  };
  const update = loader(lists, load, (all) =>
    keepingFocus(lists, () => fill(lists, all.map(drawList))),
  );

  const [search] = await Promise.all([
    itemSearch(
      (items) =>
        h(
          "ul.rows",
          items.map((item) => found(item, control)),
        ),
      searched,
    ),
    update(),
  ]);
  search.input.addEventListener("input", () => (searched = search.input.value));
  drawOwn();
  return [
    heading(
      "Try it",
      "Rate a few items as a guest and watch the list move. Nothing is stored.",
      curlButton(() => algorithms().map(listRequest)),
    ),
    h(
      "div.grid.narrow-first.trying",
      h("div.stack", card("Rate items", null, search.input, search.results), own),
      h("div.stack", algorithmSwitches(update), lists, h("small.quiet", RANKING)),
    ),
  ];
}

const algorithms = () => service.algorithms.filter((name) => chosen.has(name));

function listRequest(algorithm) {
  const ratings = [...guest].map(([item_id, { rating }]) => ({ item_id, rating }));
  return request("POST", ["recommendations"], { body: { ratings, algorithm, explain: true } });
}

function found(item, control) {
  const about = [item.hidden && "Hidden", ...item.categories.slice(0, 2)].filter(Boolean);
  const note = h("small.quiet", about.join(" · ") || counted(item.count, "rating"));
  return h("li", h("div.what", itemLink(item), note), control(item));
}

function ownRatings(rate, changed) {
  const chip = ({ item, rating }) => {
    const remove = { "aria-label": `Remove ${nameOf(item)}`, onclick: () => rate(item) };
    return h("li", h("bdi", nameOf(item)), givenRating(rating), h("button", remove, icon("close")));
  };
  const clear = () => {
    guest.clear();
    changed();
  };
  return card(
    "Your ratings",
    guest.size > 0 && h("button.link", { onclick: clear }, "Clear"),
    guest.size
      ? h("ul.chips", [...guest.values()].map(chip))
      : h("p.quiet", "None yet, so the list is what any new visitor would get."),
  );
}

function algorithmSwitches(onChange) {
  const toggle = (name, { currentTarget }) => {
    if (!chosen.has(name)) chosen.add(name);
    else if (chosen.size > 1) chosen.delete(name);
    currentTarget.ariaPressed = String(chosen.has(name));
    onChange();
  };
  const switches = service.algorithms.map((name) => {
    const onclick = (event) => toggle(name, event);
    return h("button", { "aria-pressed": String(chosen.has(name)), onclick }, algorithmName(name));
  });
  const group = { role: "group", "aria-label": "Algorithms to put side by side" };
  return h("div.switches", group, h("span.quiet", "Compare"), switches);
}

/** Drawing replaces the focused button, so the focus goes to the one that takes its place. */
function keepingFocus(element, draw, otherwise) {
  const buttons = () => [...element.querySelectorAll("button")];
  const place = buttons().indexOf(document.activeElement);
  draw();
  if (place >= 0)
    (buttons()[place] ?? buttons().at(-1) ?? otherwise)?.focus({ preventScroll: true });
}
