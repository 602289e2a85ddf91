// Requests as curl commands. They name the variable that holds the key, never the key.

import { key } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { service } from "../service.js";
import { dialog } from "./dialog.js";
import { button } from "./page.js";

export function curl({ method, url, body, file }) {
  const variable = service.readOnly ? "SLOPEONE_READ_API_KEY" : "SLOPEONE_API_KEY";
  return [
    `curl ${method === "GET" ? "" : `-X ${method} `}${quoted(url)}`,
    key.get() !== null && `-H "Authorization: Bearer $${variable}"`,
    body && "-H 'Content-Type: application/json'",
    body && `-d ${quoted(inertJson(body))}`,
    file && `--data-binary ${quoted(`@./${file.name.replace(/\p{Cc}/gu, "?")}`)}`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}

/** `requests` is called at the click, and gives what the view shows at that moment. */
export function curlButton(requests) {
  return button([icon("prompt"), "Copy as curl"], async () => {
    const commands = requests().map(curl).join("\n\n");
    const text = h("pre", { tabindex: 0 }, commands);
    const status = h("span.quiet", { role: "status" });
    const close = button("Close", () => box.close());
    const box = dialog("This view as curl", text, h("div.spread", status, close));
    close.focus();
    try {
      await navigator.clipboard.writeText(commands);
      fill(status, "Copied to the clipboard.");
    } catch {
      // Browsers keep the clipboard from pages that come over plain HTTP from another machine.
      getSelection().selectAllChildren(text);
      fill(status, "Selected. Copy it with Ctrl+C or ⌘C.");
    }
  });
}

/** Quotes and backslashes go outside the quotes, where sh and fish read them alike. */
const quoted = (text) => `'${text.replace(/['\\]/g, "'\\$&'")}'`;

/** Printable ASCII only, so that an id cannot hide or reorder part of the command. */
function inertJson(value) {
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[^ -~]/g, escaped);
}
