// Rates an item and reads a list, with types generated from the OpenAPI document.

import createClient from "openapi-fetch";
import type { paths } from "./schema.js";

const client = createClient<paths>({
  baseUrl: process.argv[2],
  headers: { Authorization: `Bearer ${process.env.SLOPEONE_API_KEY}` },
  fetch: (request) => fetch(request, { signal: AbortSignal.timeout(10_000) }),
});

const written = await client.POST("/ratings", {
  body: { user_id: "typescript/1", item_id: "two-person-tent", rating: 5 },
});
if (written.error) throw new Error(JSON.stringify(written.error.detail));

const list = await client.GET("/users/{user_id}/recommendations", {
  params: {
    path: { user_id: "typescript/1" },
    query: { k: 3, algorithm: "auto", min_position: written.data.position },
  },
});
if (list.error) throw new Error(JSON.stringify(list.error.detail));
for (const entry of list.data.items) {
  console.log(`${entry.title ?? entry.item_id}: ${entry.predicted_rating.toFixed(1)}`);
}

// Errors are typed too: `detail` is a sentence, or a list of the fields that are wrong.
const { error } = await client.POST("/ratings", {
  body: { user_id: "typescript/1", item_id: "two-person-tent", rating: 11 },
});
if (error && typeof error.detail !== "string") {
  for (const { loc, msg } of error.detail) console.log(`Refused ${loc.join(".")}: ${msg}`);
}
