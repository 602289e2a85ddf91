// A box that searches the catalogue as one types.

import { get, send } from "../api.js";
import { fill, h } from "../dom.js";
import { loader, nothing } from "./page.js";

const TYPING_PAUSE_MS = 120;
const RESULTS = 30;

/** `draw` makes the results from the items found. `redraw` calls it again, with no request. */
export async function itemSearch(draw, text = "") {
  const label = "Search by title or id";
  const input = h("input", {
    type: "search",
    "aria-label": label,
    placeholder: label,
    value: text,
  });
  const results = h("div.results");
  const request = () => get(["items"], { q: input.value.trim() || undefined, limit: RESULTS });
  let found = [];
  const redraw = () => fill(results, found.length ? draw(found) : nothing("No item matches."));
  const search = loader(
    results,
    () => send(request()),
    ({ items }) => {
      found = items;
      redraw().scrollTop = 0;
    },
  );
  let timer;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    results.ariaBusy = "true";
    timer = setTimeout(search, TYPING_PAUSE_MS);
  });
  await search();
  return { input, results, request, redraw };
}
