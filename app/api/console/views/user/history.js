// A user's ratings and events, read as far as they are needed, and merged by time.

import { get, send } from "../../api.js";

const RATINGS_AT_ONCE = 10_000;
const EVENTS_AT_ONCE = 1_000;

const timed = (row) => ({ ...row, time: row.timestamp ? Date.parse(row.timestamp) : -1 });
export const newestFirst = (a, b) => b.time - a.time;

export const ratingsRequest = (id, cursor) =>
  get(["users", id, "ratings"], { limit: RATINGS_AT_ONCE, cursor });
export const eventsRequest = (id, cursor, type) =>
  get(["users", id, "events"], { type, limit: EVENTS_AT_ONCE, cursor });

/** The `rows` read so far. `reach` reads on until there are that many, or it `isWhole`. */
function pages(requestAt) {
  const read = { rows: [], isWhole: false };
  let cursor;
  read.reach = async (count) => {
    while (!read.isWhole && read.rows.length < count) {
      const asked = cursor;
      const answer = await send(requestAt(asked));
      // Another call has brought this page meanwhile.
      if (read.isWhole || asked !== cursor) continue;
      read.rows = read.rows.concat(answer.items.map(timed));
      cursor = answer.next_cursor;
      read.isWhole = !cursor;
    }
    return read;
  };
  return read;
}

/** The service gives them by item, so only all of them can be put in order. */
export const allRatings = async (id) =>
  (await pages((cursor) => ratingsRequest(id, cursor)).reach(Infinity)).rows;

/** Newest first, and of any length. */
export const eventPages = (id, type) => pages((cursor) => eventsRequest(id, cursor, type));

export const NO_EVENTS = { rows: [], isWhole: true, reach: () => {} };
