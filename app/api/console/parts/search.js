// A box that searches the catalogue as one types.

import { get, send } from "../api.js";
import { fill, h } from "../dom.js";
import { counted, whole } from "../format.js";
import { describe } from "../service.js";
import { keepingFocus } from "./focus.js";
import { afterTyping, loader } from "./loading.js";
import { button, nothing } from "./page.js";

const PAGE = 30;
const MOST_AT_ONCE = 1_000;
let pickers = 0;

/**
 * `draw` makes the results from the items found. `redraw` calls it again, with no request.
 * `memory` is an object in which the search outlasts its view.
 */
export async function itemSearch(draw, memory) {
  const label = "Search by title or id";
  const attributes = { type: "search", "aria-label": label, placeholder: label };
  const input = h("input", { ...attributes, value: memory.text });
  const [results, count] = [h("div.results"), h("span", { "aria-live": "polite" })];
  const request = (limit = PAGE, cursor = undefined) =>
    get(["items"], { q: memory.text?.trim() || undefined, limit, cursor });
  let found = { items: [] };
  // The results that the next answer goes on from.
  let earlier = null;
  const load = async () => {
    const before = earlier;
    if (!before) return send(request(Math.min(memory.shown || PAGE, MOST_AT_ONCE)));
    const next = await send(request(PAGE, before.next_cursor));
    return { ...next, items: [...before.items, ...next.items] };
  };
  const showMore = () => {
    if (results.ariaBusy === "true") return;
    earlier = found;
    update();
  };
  const redraw = () =>
    keepingFocus(results, () =>
      fill(
        results,
        found.items.length ? draw(found.items) : nothing("No item matches."),
        found.next_cursor && button("Show more", showMore, "more"),
      ),
    );
  const update = loader(results, load, (answer) => {
    found = answer;
    memory.shown = Math.max(found.items.length, PAGE);
    const part = found.next_cursor && `${whole(found.items.length)} of `;
    fill(count, part, counted(found.total, "item"));
    redraw();
    if (!earlier) results.scrollTop = 0;
  });
  const search = afterTyping(() => {
    [memory.shown, earlier] = [PAGE, null];
    update();
  });
  input.addEventListener("input", () => {
    memory.text = input.value;
    results.ariaBusy = "true";
    search();
  });
  await update();
  return { input, results, count, request, redraw };
}

/** A picker as a row of `repeatable`. */
export function itemRow(label, id) {
  const { input, element } = itemPicker(label, id);
  return { content: element, read: () => (input.value.trim() ? input.value : undefined) };
}

/** An input for one item's id, which suggests items by title and names the one that it holds. */
export function itemPicker(label, id = "") {
  const [choices, title] = [h("datalist", { id: `items-${++pickers}` }), h("small.quiet")];
  const hint = { placeholder: "Title or id", list: choices.id, autocomplete: "off" };
  const input = h("input", { "aria-label": label, value: id, ...hint });
  const load = () =>
    Promise.all([
      input.value && describe(input.value),
      send(get(["items"], { q: input.value, limit: 10 })),
    ]);
  const update = loader(title, load, ([item, { items }]) => {
    const option = (one) => h("option", { value: one.item_id }, one.title);
    fill(choices, items.map(option));
    fill(title, item.isUnknown ? "No item has this id." : item.title);
  });
  input.addEventListener("input", afterTyping(update));
  if (id) update();
  return { input, element: h("div.picker", input, choices, title) };
}
