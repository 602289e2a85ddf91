// The list that the form would give as it stands, for any user. It is stored and counted nowhere.

import { get, request } from "../../api.js";
import { fill, h } from "../../dom.js";
import { capitalised, valueText } from "../../format.js";
import { field, group, markFaults, repeatable, select } from "../../parts/form.js";
import { animate, loadList, rankedList } from "../../parts/list.js";
import { afterTyping, loader } from "../../parts/loading.js";
import { card } from "../../parts/page.js";
import { itemPicker, itemRow } from "../../parts/search.js";
import { described, service } from "../../service.js";

const LISTS = {
  "": "For the user",
  similar: "Similar items",
  together: "Together",
  cart: "For a cart",
};
const EMPTY = "With these parameters, no item is left for this user.";
const PINS =
  "A pin lets in no item that is filtered out, hidden or left out as seen, and none beyond the page.";
// Titles come with a list, but attributes take a request for each item.
const MOST_DESCRIBED = 30;
const SHOWN_ATTRIBUTES = 3;

/** `form` is the placement's editor. `busiest` are a user and an item to begin with. */
export function previewCard(form, busiest) {
  const user = h("input", { value: busiest.user, placeholder: "A new visitor" });
  const [list, variant] = [select("List", Object.entries(LISTS)), select("Variant", [])];
  const item = itemPicker("The page's item", busiest.item);
  const cart = repeatable("line", [busiest.item], (id) => itemRow("Item in the cart", id));
  const [itemField, cartField] = [group("Item", item.element), group("Cart", cart.element)];
  const variantField = field("Variant", variant);
  const body = h("div.stack");
  let before;

  const call = () => {
    const typed = form.typed();
    const names = Object.keys(typed.variants ?? {});
    // At first one whose list depends on the user.
    const isPersonal = (name) =>
      service.algorithms.includes(typed.variants[name].parameters.algorithm ?? "auto");
    const chosen = variant.value || names.find(isPersonal);
    const option = (value) => h("option", { value, selected: value === chosen }, value);
    fill(variant, names.map(option));
    variantField.hidden = !names.length;
    cartField.hidden = list.value !== "cart";
    itemField.hidden = !list.value || !cartField.hidden;
    const query = { user_id: user.value || undefined, variant: variant.value || undefined };
    if (list.value) query[list.value] = cartField.hidden ? item.input.value || undefined : cart.read();
    return request("POST", ["previews"], { query, body: typed });
  };
  /** How an app asks for the list in view, once the `placement` is stored. */
  const appRequest = (placement) => {
    const given = { placement, user_id: user.value || undefined };
    if (list.value === "cart") {
      return request("POST", ["recommendations"], { body: { ...given, cart: cart.read() } });
    }
    if (list.value) return get(["items", item.input.value, list.value], given);
    return given.user_id
      ? get(["users", given.user_id, "recommendations"], { placement })
      : request("POST", ["recommendations"], { body: given });
  };
  const missingPins = ({ parameters, variants }, items) => {
    const pins = variants?.[variant.value]?.parameters.pin ?? parameters.pin ?? [];
    const missing = pins.filter((id) => !items.some((entry) => entry.item_id === id));
    return missing.length ? [`Pinned, but not listed: ${missing.join(", ")}. ${PINS}`] : [];
  };
  const load = async () => {
    try {
      const asked = call();
      const { items, notes } = await loadList(asked);
      const first = await described(items.slice(0, MOST_DESCRIBED).map(shortened));
      const all = [...first, ...items.slice(MOST_DESCRIBED)];
      return {
        items: all,
        notes: [...notes, ...missingPins(asked.body, all)],
        rules: JSON.stringify(asked.body),
      };
    } catch (failure) {
      if (failure.status !== 422) throw failure;
      return { failure };
    }
  };
  const update = loader(body, load, ({ items, notes, rules, failure }) => {
    if (failure) throw markFaults(form.fields, failure);
    markFaults(form.fields);
    const control = (entry) => attributes(entry, rules);
    const ranked = rankedList(items, { empty: EMPTY, before, control });
    const warnings = notes.map((note) => h("p.warning", capitalised(note)));
    fill(body, warnings, ranked);
    animate(ranked, before);
    before = items.map((entry) => entry.item_id);
  });
  const oninput = afterTyping(update, 250);
  form.fields.addEventListener("input", oninput);
  const viewpoint = [field("User", user), field("List", list), itemField, cartField, variantField];
  const element = card(
    "Preview",
    "Counts in no result",
    h("div.pair", { oninput }, viewpoint),
    body,
  );
  element.classList.add("beside");
  return { element, update, appRequest };
}

// Its own `attributes` are only those that `fields` asks for.
const shortened = ({ attributes: _, because, ...entry }) => ({
  ...entry,
  because: because.slice(0, 1),
});

/** Those that the text of the `rules` names come first. */
function attributes(entry, rules) {
  const namedFirst = ([a], [b]) => rules.includes(b) - rules.includes(a);
  const some = Object.entries(entry.attributes ?? {})
    .sort(namedFirst)
    .slice(0, SHOWN_ATTRIBUTES);
  const text = [entry.categories?.[0], valueText(Object.fromEntries(some))]
    .filter(Boolean)
    .join(" · ");
  return h("small.quiet.attributes", { title: text }, text);
}
