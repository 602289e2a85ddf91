// What is similar to an item, and what goes together with it. Each gives a card and its requests.

import { get, send } from "../../api.js";
import { h } from "../../dom.js";
import { algorithmName, fixed, whole } from "../../format.js";
import { select } from "../../parts/form.js";
import { loader } from "../../parts/loading.js";
import { card, itemLink, nothing, table } from "../../parts/page.js";
import { service } from "../../service.js";

const DEVIATION =
  "A deviation is how much higher the neighbour is rated than this item, on average, by the " +
  "users who rated both. Slope One predicts from these.";
const TOGETHER = "What is in the same orders or, with no orders, the same visits.";

/** An entry from another source only fills the list, and its score means something else. */
function nameAndScore(entry, source) {
  const filler = entry.source !== source && h("span.badge", entry.source);
  return [[itemLink(entry), " ", filler], filler ? "–" : fixed(entry.score, 2)];
}

export async function similar(id) {
  const [body, { hasRatings }] = [h("div"), service];
  const similarRequest = () => get(["items", id, "similar"], { algorithm: algorithm.value });
  const deviationRequest = (other) => get(["items", other.item_id, "deviations", id]);
  const deviationCells = async (other) => {
    // One neighbour that cannot be asked for should not cost the whole table.
    const { deviation, count } = await send(deviationRequest(other)).catch((failure) =>
      failure.isPassing ? Promise.reject(failure) : {},
    );
    return [
      count ? fixed(deviation, 2, "exceptZero") : "–",
      count === undefined ? "–" : whole(count),
    ];
  };
  const row = async (other) => [
    ...nameAndScore(other, "similar"),
    ...(hasRatings ? await deviationCells(other) : []),
  ];
  let nearest = [];
  const update = loader(body, async () => {
    const { items } = await send(similarRequest());
    nearest = hasRatings ? items.slice(0, 1) : [];
    if (!items.length) return nothing("No neighbours yet.");
    const columns = ["Item", "Score", hasRatings && "Deviation", hasRatings && "Raters"];
    return table(columns, await Promise.all(items.map(row)));
  });
  const names = ["auto", "item_cosine"].map((name) => [name, algorithmName(name)]);
  const algorithm = select("Algorithm", names, update);
  await update();
  return {
    card: card("Similar", hasRatings && algorithm, body, hasRatings && h("small.quiet", DEVIATION)),
    requests: () => [similarRequest(), ...nearest.map(deviationRequest)],
  };
}

export async function together(id) {
  const [body, call] = [h("div"), get(["items", id, "together"])];
  await loader(body, async () => {
    const rows = (await send(call)).items.map((entry) => nameAndScore(entry, "together"));
    return rows.length ? table(["Item", "Score"], rows) : nothing("There is no other item.");
  })();
  return { card: card("Together", null, body, h("small.quiet", TOGETHER)), requests: () => [call] };
}
