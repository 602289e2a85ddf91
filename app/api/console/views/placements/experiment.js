// A placement's experiment: setting one up, or the one that runs, and stopping it.
// Each part gives its `content`, and a `read` for its share of the placement.

import { Failure } from "../../api.js";
import { fill, h } from "../../dom.js";
import { percent } from "../../format.js";
import { confirmation } from "../../parts/dialog.js";
import { field, named, numberInput, repeatable, select } from "../../parts/form.js";
import { button, link } from "../../parts/page.js";
import { parameterFields } from "./parameters.js";
import { summaryOf } from "./summary.js";

const HOW =
  "Each user keeps one variant. The first is the control, which the others are measured against.";
const MIXED = "Changes above reach every variant, and the results then mix before and after.";

const section = (badge, ...content) =>
  h("section.stack.experiment", h("div.spread", h("h2", "Experiment"), badge), content);

export function draftExperiment(parameters, names) {
  const body = h("div.stack");
  let variants = null;
  const redraw = (next) => {
    variants = next;
    draw();
    body.querySelector("input, button").focus();
    body.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const begin = () => {
    const rival = parameters.algorithm === "popular" ? "auto" : "popular";
    const first = [{ name: "control" }, { name: rival, parameters: { algorithm: rival } }];
    redraw(repeatable("variant", first, (given) => variant(given, names)));
  };
  const draw = () => {
    const cancel = button("Cancel the experiment", () => redraw(null), "small");
    const idle = [
      h("p.quiet", "Split the users between variants of this list, and see which converts more."),
      h("p", button("Set up an experiment", begin)),
    ];
    const drafting = () => [
      h("small.quiet", HOW),
      named("variants", variants.element),
      h("p", cancel),
    ];
    fill(body, variants ? drafting() : idle);
  };
  const read = () => {
    if (!variants) return {};
    const pairs = variants.read(([name]) => name);
    if (new Set(pairs.map(([name]) => name)).size < Math.max(pairs.length, 2)) {
      throw new Failure(
        422,
        "an experiment needs two or more variants, each with a name of its own",
      );
    }
    return { variants: Object.fromEntries(pairs), control: pairs[0][0] };
  };
  draw();
  return { content: section(null, body), read };
}

function variant({ name = "", parameters = {} } = {}, names) {
  const label = h("input", { value: name, required: true, autocapitalize: "off" });
  const share = numberInput({ value: 1, min: 0, required: true });
  const own = parameterFields(parameters, { unset: "As above", names });
  const isSet = Object.keys(parameters).length > 0;
  return {
    content: h(
      "div.stack.variant",
      h("div.pair", field("Variant", label), named("share", field("Share", share))),
      h("details", { open: isSet }, h("summary", "What differs"), own.content),
    ),
    read: () => [label.value.trim(), { share: share.valueAsNumber, parameters: own.read() }],
  };
}

/** Any change to its variants would end it, so they cannot be edited. */
export function runningExperiment({ name, variants, control }, onStop) {
  const total = Object.values(variants).reduce((sum, { share }) => sum + share, 0);
  const row = ([label, { share, parameters }]) =>
    h(
      "li",
      h(
        "div.what",
        h(
          "div",
          h("strong", h("bdi", label)),
          " ",
          label === control && h("span.badge", "Control"),
        ),
        h("small.quiet", summaryOf(parameters) || "As above"),
      ),
      h("span.rating", percent(share / total)),
    );
  const stop = button("Stop the experiment", () => confirmStop(variants, onStop), "danger");
  return {
    content: section(
      h("span.badge.current", "Running"),
      h("ul.rows", Object.entries(variants).map(row)),
      h("small.quiet", MIXED),
      h("div.spread", link("results", name, "See its results"), stop),
    ),
    read: () => ({ variants, control }),
  };
}

/** `onStop` gets a function from the placement's parameters to those that are to stay. */
function confirmStop(variants, onStop) {
  const label = "From now on, everyone gets";
  const options = Object.keys(variants).map((name) => [name, `The variant ${name}`]);
  const kept = select(label, [["", "The placement's own parameters"], ...options]);
  const text = h("p", "Its results are kept, but it cannot be resumed.");
  confirmation("Stop the experiment?", [text, field(label, kept)], "Stop", (box) => {
    // The form says how the save went.
    box.close();
    onStop((parameters) => joined(parameters, kept.value ? variants[kept.value].parameters : {}));
  });
}

/** As the service joins them: a variant narrows the filters, and replaces the rest. */
function joined(common, own) {
  const whole = { ...common, ...own };
  const both = (name) => common[name] && own[name];
  for (const name of ["exclude", "require_category"].filter(both)) {
    whole[name] = [...common[name], ...own[name]];
  }
  if (both("candidates")) {
    whole.candidates = own.candidates.filter((id) => common.candidates.includes(id));
  }
  const quoted = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;
  const shelves = both("category") && common.category.map(quoted).join(", ");
  const tests = [common.filter, own.filter, shelves && `category IN (${shelves})`].filter(Boolean);
  if (tests.length) whole.filter = tests.length > 1 ? `(${tests.join(") AND (")})` : tests[0];
  return whole;
}
