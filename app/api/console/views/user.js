// One user: their timeline, their list with its reasons, and their erasure.

import { get, request, send } from "../api.js";
import { address, h } from "../dom.js";
import { algorithmName, capitalised, counted, whole } from "../format.js";
import { curlButton } from "../parts/curl.js";
import { confirmation, leaveFor } from "../parts/dialog.js";
import { opener, select } from "../parts/form.js";
import { loadList, rankedList, whyEmpty } from "../parts/list.js";
import { loader } from "../parts/loading.js";
import * as page from "../parts/page.js";
import { service } from "../service.js";
import {
  allRatings,
  eventPages,
  eventsRequest,
  NO_EVENTS,
  ratingsRequest,
} from "./user/history.js";
import { timeline } from "./user/timeline.js";

const UNKNOWN = "Nothing is stored under this id.";

export const userView = (id) => (id === null ? chooser() : profile(id));

async function chooser() {
  const busiest = get(["users"], { limit: 15 });
  const { items } = await send(busiest);
  const { hasRatings, hasEvents } = service;
  const columns = ["User", hasRatings && "Ratings", hasEvents && "Events"];
  const row = ({ user_id, count, events }) => [
    page.link("user", user_id),
    hasRatings && whole(count),
    hasEvents && whole(events),
  ];
  const hint = "Use the id that your app sends. An unknown one shows a new visitor's list.";
  return [
    page.heading(
      "Users",
      "See what someone did, what they are shown, and why.",
      curlButton(() => [busiest]),
    ),
    h(
      "div.grid.narrow-first",
      page.card(
        "Look up a user",
        null,
        opener("user", { label: "User id", verb: "Open" }),
        h("small.quiet", hint),
      ),
      page.card(
        "Most active",
        null,
        items.length ? page.table(columns, items.map(row)) : page.nothing("No users yet."),
      ),
    ),
  ];
}

/** `holdings` says in words what there is, and is empty if there is nothing. */
async function lookUp(id) {
  const events = service.hasEvents ? eventPages(id) : NO_EVENTS;
  const [ratings, { items: dismissed }] = await Promise.all([
    allRatings(id),
    send(get(["users", id, "dismissed"])),
    events.reach(1),
  ]);
  const holdings = [
    ratings.length && counted(ratings.length, "rating"),
    events.rows.length && (events.isWhole ? "" : "over ") + counted(events.rows.length, "event"),
    dismissed.length && counted(dismissed.length, "dismissed item"),
  ];
  return { id, ratings, events, holdings: holdings.filter(Boolean).join(", ") };
}

/** A pasted id often has space around it, but a real one may have that too. */
async function find(typed) {
  const id = typed.trim();
  if (!id || id === typed) return lookUp(typed);
  const exact = /\p{Cc}/u.test(typed) ? null : await lookUp(typed);
  return exact?.holdings ? exact : lookUp(id);
}

async function profile(typed) {
  const { id, ratings, events, holdings } = await find(typed);
  const listRequest = () =>
    get(["users", id, "recommendations"], { algorithm: algorithm.value, explain: true });
  const list = h("div");
  const update = loader(list, async () => {
    const answer = await loadList(listRequest());
    return rankedList(answer.items, { empty: whyEmpty(answer.algorithm, ratings) });
  });
  const names = service.algorithms.map((name) => [name, algorithmName(name)]);
  const algorithm = select("Algorithm", names, update);
  const [history] = await Promise.all([timeline(id, ratings, events), update()]);
  return [
    page.heading(
      page.kindAndName("User", id),
      capitalised(holdings) || `${UNKNOWN} The list is that of any new visitor.`,
      curlButton(() => [ratingsRequest(id), listRequest(), eventsRequest(id)]),
      page.button("Erase user", () => confirmErasure(id, holdings), "danger"),
    ),
    h("div.grid.halves", page.card("Their list", service.hasRatings && algorithm, list), history),
  ];
}

function confirmErasure(id, holdings) {
  const erase = async () => {
    const { deleted } = await send(request("DELETE", ["users", id]));
    const said = deleted ? "The user is erased." : "Nothing is stored under that id.";
    leaveFor(address("user"), h(deleted ? "p.success" : "p.warning", { role: "status" }, said));
  };
  const name = h("strong", h("bdi", id));
  const text = holdings
    ? ["This removes ", name, ` and all that is theirs: ${holdings}.`]
    : [`${UNKNOWN} Erasing `, name, " only keeps older rows of theirs out of later imports."];
  confirmation("Erase this user?", h("p", text, " It cannot be undone."), "Erase", erase);
}
