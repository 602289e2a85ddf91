// A guest's lists. What the guest does travels with each request, and none of it is stored.

import { request } from "../api.js";
import { fill, h } from "../dom.js";
import { algorithmName, counted } from "../format.js";
import { curlButton } from "../parts/curl.js";
import { keepingFocus, roving } from "../parts/focus.js";
import { animate, loadList, rankedList, whyEmpty } from "../parts/list.js";
import { loader } from "../parts/loading.js";
import { card, heading, itemLink } from "../parts/page.js";
import { itemSearch } from "../parts/search.js";
import { service } from "../service.js";
import * as guest from "./try/guest.js";

const RANKING =
  "Auto ranks by what you are likely to want next. The others rank by predicted rating alone.";
const KEYS = "The arrow keys move within a list.";
const CART_SIZE = 4;

// These outlast a look at another view, but not the page.
const chosen = new Set(["auto"]);
const searched = {};

export async function tryView() {
  guest.dropRatingsOffScale();
  const [own, forCart, lists] = [h("div.own"), h("div.cart"), h("div.lists")];
  const earlier = new Map();

  const changed = () => {
    search.redraw();
    keepingFocus(own, drawOwn, search.input);
    update();
    updateCart();
  };
  const control = (item) => guest.controls(item, changed);
  const drawOwn = () => fill(own, guest.visitCard(changed));
  const listsIn = (element, load, draw) =>
    loader(element, load, (all) =>
      keepingFocus(element, () => fill(element, all.map(draw)), search.input),
    );

  const drawList = ({ algorithm, items }, _, all) => {
    const [before, alone] = [earlier.get(algorithm), all.length === 1];
    const ids = items.map((entry) => entry.item_id);
    earlier.set(algorithm, ids);
    const empty = whyEmpty(algorithm, guest.visit().ratings);
    const list = rankedList(items, { empty, before, ...(alone ? { control } : { brief: true }) });
    animate(list, before);
    return card(algorithmName(algorithm), alone && service.hasRatings && "Predicted rating", list);
  };
  const drawCart = ({ items }) =>
    card("Goes with your cart", null, rankedList(items, { control, empty: "Nothing is left." }));
  const update = listsIn(lists, () => Promise.all(listRequests().map(loadList)), drawList);
  const updateCart = listsIn(forCart, () => Promise.all(cartRequests().map(loadList)), drawCart);

  const row = (item) => h("li", h("div.what", itemLink(item), note(item)), control(item));
  const search = await itemSearch((items) => roving(h("ul.rows", items.map(row))), searched);
  await Promise.all([update(), updateCart()]);
  drawOwn();
  const deeds = service.hasRatings ? "Rate, view or buy" : "View or buy";
  return [
    heading(
      "Try it",
      `${deeds} a few items as a guest and watch the list move. Nothing is stored.`,
      curlButton(() => [...listRequests(), ...cartRequests()]),
    ),
    h(
      "div.grid.trying",
      h("div.stack", card("Find items", search.count, search.input, search.results), own),
      h(
        "div.stack",
        service.hasRatings && algorithmSwitches(update),
        forCart,
        lists,
        h("small.quiet", service.hasRatings && `${RANKING} `, KEYS),
      ),
    ),
  ];
}

function listRequest(more) {
  const given = Object.entries(guest.visit()).filter(([, rows]) => rows.length);
  const body = { ...Object.fromEntries(given), ...more, explain: true };
  return request("POST", ["recommendations"], { body });
}

const listRequests = () =>
  service.algorithms
    .filter((name) => (service.hasRatings ? chosen.has(name) : name === "auto"))
    .map((algorithm) => listRequest({ algorithm }));

const cartRequests = () =>
  guest.cart().length ? [listRequest({ cart: guest.cart(), k: CART_SIZE })] : [];

function note(item) {
  const about = [item.hidden && "Hidden", ...item.categories.slice(0, 2)].filter(Boolean);
  const history = item.events ? counted(item.events, "event") : counted(item.count, "rating");
  return h("small.quiet", about.join(" · ") || history);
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
