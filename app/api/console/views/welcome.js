// What an empty service shows in place of empty charts.

import { request } from "../api.js";
import { address, h } from "../dom.js";
import { span } from "../format.js";
import { curl, curlButton } from "../parts/curl.js";
import { card, heading } from "../parts/page.js";
import { hasHistory, lookAgain, service } from "../service.js";
import { repeat } from "../status.js";

const POLL_MS = 2_000;

export function welcome(signal, onFilled) {
  repeat(POLL_MS, signal, async () => {
    // The banner tells of a service that is away.
    await lookAgain().catch(() => {});
    if (hasHistory() && !signal.aborted) onFilled();
  });
  const { minimum, maximum } = service.scale;
  const body = { user_id: "42", item_id: "318", rating: maximum };
  const event = { user_id: "42", item_id: "318", type: "view" };
  const first = [
    request("POST", ["ratings"], { body }),
    request("POST", ["events"], { body: event }),
  ];
  return [
    heading(
      "No ratings or events yet",
      "This page moves on when the first one arrives.",
      !service.readOnly && curlButton(() => first),
    ),
    !service.readOnly &&
      h(
        "div.grid.halves.level",
        card(
          "Import what you have",
          null,
          h("p.quiet", "A CSV, JSON or Excel file of ratings, clicks or order lines."),
          h("p", h("a.button.primary", { href: address("import") }, "Import a file")),
        ),
        card(
          "Or look around first",
          null,
          h("p.quiet", "The demo serves a generated shop from a temporary database."),
          h("pre", "slopeone demo --port 8001"),
        ),
      ),
    !service.readOnly &&
      card(
        "Send ratings or events from your app",
        `The scale is ${span(minimum, maximum)}`,
        h("p.quiet", "Users and items need no setting up. They exist from their first mention."),
        first.map((call) => h("pre", curl(call))),
      ),
  ];
}
