// What the views need to know about the service, and about the items that it names by id alone.

import { get, send } from "./api.js";

export const service = {
  readOnly: false,
  algorithms: [],
  // A placement may also name the lists that are the same for everyone.
  storedAlgorithms: [],
  isDemo: false,
  scale: null,
  hasItems: false,
  hasRatings: false,
  hasEvents: false,
  // The commonest first. A read-only key is told none.
  eventTypes: [],
};
const items = new Map();

/** Once for each key. */
export async function connect() {
  service.readOnly = await send(get(["stats"])).then(
    () => false,
    (failure) => failure.status === 403 || Promise.reject(failure),
  );
  // From the OpenAPI document, so that a new algorithm shows up here by itself.
  const { schemas } = (await send(get(["openapi.json"]))).components;
  const autoFirst = (schema) => [...new Set(["auto", ...schema.enum])];
  service.algorithms = autoFirst(schemas.Algorithm);
  service.storedAlgorithms = autoFirst(schemas.StoredParameters.properties.algorithm.anyOf[0]);
}

/** Before each view, because an import can change all of this. */
export async function lookAgain() {
  items.clear();
  const [scale, totals] = await Promise.all([
    send(get(["scale"])),
    service.readOnly ? totalsOfBusiest() : send(get(["stats"])),
  ]);
  const types = Object.entries(totals.events_by_type).sort(([, a], [, b]) => b - a);
  Object.assign(service, {
    scale,
    isDemo: Boolean(totals.generated),
    hasItems: totals.items > 0,
    hasRatings: totals.ratings > 0,
    hasEvents: totals.events > 0,
    eventTypes: types.map(([type]) => type),
  });
}

/** A read-only key may not ask for the real ones. */
async function totalsOfBusiest() {
  const { items: busiest, total } = await send(get(["items"], { limit: 50 }));
  const sum = (name) => busiest.reduce((count, item) => count + item[name], 0);
  return { items: total, ratings: sum("count"), events: sum("events"), events_by_type: {} };
}

export const hasHistory = () => service.hasRatings || service.hasEvents;

/** What this site calls a "view", a "cart" or a "purchase". */
export function typeFor(usual) {
  const alike = {
    view: /^(view(_item)?|(product|item)_view(ed)?|click)$/,
    cart: /^(add(ed)?_?to_?)?(cart|basket)$/,
    purchase: /^(purchased?|buy|order|transaction)$/,
  };
  return service.eventTypes.find((type) => alike[usual].test(type)) ?? usual;
}

/** An item that cannot be asked for goes by its id. An outage fails, and is not remembered. */
export function describe(id) {
  const otherwise = (failure) => {
    items.delete(id);
    if (failure.isPassing) throw failure;
    return { item_id: id, title: null, categories: [], attributes: {}, isUnknown: true };
  };
  if (!items.has(id)) items.set(id, send(get(["items", id])).catch(otherwise));
  return items.get(id);
}

/** The rows, each with the fields of its item too. */
export function described(rows) {
  return Promise.all(rows.map(async (row) => ({ ...(await describe(row.item_id)), ...row })));
}
