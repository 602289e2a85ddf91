// The fields for a list's parameters, of a placement or of one of its variants.

import { Failure } from "../../api.js";
import { h } from "../../dom.js";
import { algorithmName } from "../../format.js";
import { field, group, named, numberInput, repeatable, select } from "../../parts/form.js";
import { itemRow } from "../../parts/search.js";
import { service } from "../../service.js";

const SEEN = { exclude: "Leave them out", include: "Let them in", only: "List only those" };
const CODE = { spellcheck: "false", autocapitalize: "off", class: "code" };
const OTHERS = "Other parameters";

/** `unset` is what an empty field means. `names` are those that a filter can test. */
export function parameterFields(given, { unset, names }) {
  const needsRatings = (name) => name !== "auto" && service.algorithms.includes(name);
  const algorithms = service.storedAlgorithms
    .filter((name) => service.hasRatings || !needsRatings(name) || name === given.algorithm)
    .map((name) => [name, algorithmName(name)]);
  const types = [...new Set([...service.eventTypes, given.goal].filter(Boolean))];
  const goals = types.map((type) => [type, type]);
  const choice = (label, options, value) => {
    const input = select(label, [["", unset], ...options], null, value);
    return { element: field(label, input), read: () => input.value || undefined };
  };
  const count = (label, value, min) => {
    const input = numberInput({ value, min, step: 1, placeholder: unset });
    return { element: field(label, input), read: () => (input.value ? +input.value : undefined) };
  };
  const parts = {
    algorithm: choice("Algorithm", algorithms, given.algorithm),
    k: count("Items", given.k, 1),
    filter: filter(given.filter, names),
    pin: rows("Pins", "pin", given.pin, (id) => itemRow("Pinned item", id)),
    boost: rows("Boosts", "boost", given.boost, boost),
    max_per: rows("Caps", "cap", given.max_per, cap),
    seen: choice("Seen items", Object.entries(SEEN), given.seen),
    seen_type: words("Seen by the types", given.seen_type, "e.g. purchase"),
    goal: choice("Goal to rank by", goals, given.goal),
    new: count("Places for new items", given.new, 0),
  };
  const rest = others(Object.entries(given).filter(([name]) => !(name in parts)));
  const place = (...steps) => steps.map((step) => named(step, parts[step].element));
  const further = ["seen", "seen_type", "goal", "new"];
  const isUsed = !rest.isEmpty || further.some((name) => name in given);
  const content = h(
    "div.stack",
    h("div.pair", place("algorithm", "k")),
    place("filter", "pin", "boost", "max_per"),
    h(
      "details",
      { open: isUsed },
      h("summary", "More"),
      h("div.pair", place(...further)),
      rest.element,
    ),
  );
  const read = () => {
    const pairs = Object.entries(parts).map(([name, part]) => [name, part.read()]);
    return {
      ...rest.read(),
      ...Object.fromEntries(pairs.filter(([, value]) => value !== undefined)),
    };
  };
  return { content: named("parameters", content), read };
}

// As typed, so that the place of an error in it is right.
const unlessBlank = (input) => (input.value.trim() ? input.value : undefined);
const unlessEmpty = (list) => (list.length ? list : undefined);

function filter(text, names) {
  const placeholder = 'e.g. price < 50 AND NOT category = "Sale"';
  const input = h("textarea", { rows: 2, placeholder, ...CODE }, text);
  const hint = `It can test ${names.join(", ")}.`;
  return { element: field("Filter", input, hint), read: () => unlessBlank(input) };
}

function words(label, given = [], placeholder) {
  const input = h("input", { value: given.join(", "), placeholder, autocapitalize: "off" });
  const read = () => unlessEmpty(input.value.split(/[\s,]+/).filter(Boolean));
  return { element: field(label, input), read };
}

function rows(label, noun, values = [], make) {
  const { element, read } = repeatable(noun, values, make);
  const whole = group(label, element);
  whole.classList.add("rules");
  return { element: whole, read: () => unlessEmpty(read()) };
}

function boost({ filter: text, factor = 2 } = {}) {
  const hint = { "aria-label": "Items to boost", placeholder: "e.g. price > 20" };
  const test = h("input", { value: text, ...hint, ...CODE });
  const times = numberInput({ "aria-label": "Factor", value: factor, min: 0 });
  return {
    content: h("div.inline", test, h("span.between", "times"), times),
    read: () => unlessBlank(test) && { filter: test.value, factor: times.valueAsNumber },
  };
}

function cap(text = ":2") {
  const [, attribute, most] = /^(.*):(\d+)$/s.exec(text);
  const hint = { "aria-label": "Attribute to cap", placeholder: "e.g. category" };
  const name = h("input", { value: attribute, ...hint, ...CODE });
  const count = numberInput({ "aria-label": "At most", value: most, min: 1, step: 1 });
  return {
    content: h("div.inline", name, h("span.between", "at most"), count),
    read: () => unlessBlank(name) && `${name.value.trim()}:${count.value}`,
  };
}

/** What has no field of its own must not be lost in a save. */
function others(pairs) {
  const text = pairs.length ? JSON.stringify(Object.fromEntries(pairs)) : "";
  const input = h(
    "textarea",
    { rows: 2, placeholder: 'e.g. {"fields": ["price"]}', ...CODE },
    text,
  );
  const read = () => {
    try {
      const value = JSON.parse(unlessBlank(input) ?? "{}");
      if (value.constructor === Object) return value;
    } catch {
      // It is refused below, as any other JSON is.
    }
    throw new Failure(422, `“${OTHERS}” must be a JSON object, or empty`);
  };
  return { element: field(OTHERS, input), read, isEmpty: !pairs.length };
}
