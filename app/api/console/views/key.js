// Asking for the key.

import { key } from "../api.js";
import { h } from "../dom.js";
import { field, form } from "../parts/form.js";
import { button, problem } from "../parts/page.js";

const WHERE =
  "The value of SLOPEONE_API_KEY or SLOPEONE_READ_API_KEY. " +
  "With neither set, it is in the file that the service's log names.";

export function keyView(wasRefused, onGiven) {
  const input = h("input", {
    type: "password",
    required: true,
    autofocus: true,
    autocomplete: "off",
  });
  const submit = () => {
    key.set(input.value.trim());
    onGiven();
  };
  return h(
    "section.card.gate",
    h("h1", "This service needs a key"),
    h("p.quiet", "It is kept for this tab only. A read-only key opens Try it and Items."),
    form(
      submit,
      field("API key", input, WHERE),
      wasRefused && problem(new Error("The service does not know that key.")),
      h("button.button.primary", "Open the console"),
    ),
  );
}

export function fullKeyNeeded(label, changeKey) {
  return h(
    "section.card.gate",
    h("h1", `${label} needs the full key`),
    h("p.quiet", "This key is read-only. It opens Try it and Items."),
    button("Use another key", changeKey, "primary"),
  );
}
