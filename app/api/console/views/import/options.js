// The controls that say how to read one file. Each stands for a parameter of POST /imports.

import { h } from "../../dom.js";
import { field, group, numberInput, select, tick } from "../../parts/form.js";
import { service } from "../../service.js";

export const KINDS = { ratings: "Ratings", events: "Events or order lines", items: "A catalogue" };
export const KIND_LABEL = "The file holds";
const ORDERS = { "": "Work it out", dmy: "Day first", mdy: "Month first" };

// A `control` gives its `element`, and can `read` and `set` its value. Without `kinds`, it suits all.
const OPTIONS = {
  columns: { label: "Columns", control: text("user=buyer,item=sku", "By name, or all in order.") },
  type: { label: "Type of every event", kinds: ["events"], control: text("purchase") },
  attributes: {
    label: "Columns to keep",
    kinds: ["items"],
    control: text("price,brand,size:text"),
  },
  from_scale: { label: "Convert from the scale", kinds: ["ratings"], control: range() },
  scale: {
    label: "Set the service's scale",
    kinds: ["ratings"],
    control: range("For all ratings. None is converted."),
  },
  date_order: { label: "Dates such as 01/02/2024", control: choice(ORDERS) },
  encoding: { label: "Encoding", control: text("windows-1250", "If the text looks wrong.") },
  skip_bad_rows: { label: "Skip bad rows", control: flag },
  force: { label: "Set the scale even if likes change", kinds: ["ratings"], control: flag },
  sync: { label: "Hide the items that the file lacks", kinds: ["items"], control: flag },
};

/** What the page calls the control for a parameter, if it has one. */
export const labelOf = (name) => (name in KINDS ? KIND_LABEL : OPTIONS[name]?.label);

export function importOptions(onChange) {
  const controls = new Map(
    Object.entries(OPTIONS).map(([name, { label, control }]) => [name, control(label)]),
  );
  const suits = (name) => OPTIONS[name].kinds?.includes(kind.value) ?? true;
  const showSuitable = () =>
    controls.forEach(({ element }, name) => (element.hidden = !suits(name)));
  const options = { isKindChosen: false };
  const kind = select(KIND_LABEL, Object.entries(KINDS), () => {
    options.isKindChosen = true;
    showSuitable();
  });
  const elements = [...controls.values()].map(({ element }) => element);
  const details = h("details", h("summary", "Options"), h("div.fields", elements));
  showSuitable();
  return Object.assign(options, {
    element: h(
      "fieldset.stack",
      { onchange: onChange },
      h("label.kind", KIND_LABEL, kind),
      details,
    ),
    kind: () => kind.value,
    open: () => (details.open = true),
    /** From `{parameter: value}`, where `kind` is one too. */
    set({ kind: given = kind.value, ...values }) {
      kind.value = given;
      for (const [name, value] of Object.entries(values)) controls.get(name).set(value);
      showSuitable();
    },
    query() {
      const pairs = [...controls].map(([name, { read }]) => [name, suits(name) && read()]);
      pairs.push([kind.value, kind.value !== "ratings"]);
      return Object.fromEntries(pairs.filter(([, value]) => value));
    },
  });
}

function valued(element, input) {
  return { element, read: () => input.value.trim(), set: (value) => (input.value = value) };
}

function text(example, hint) {
  return (label) => {
    const input = h("input", { placeholder: `e.g. ${example}`, autocapitalize: "off" });
    return valued(field(label, input, hint), input);
  };
}

function choice(options) {
  return (label) => {
    const input = select(label, Object.entries(options));
    return valued(field(label, input), input);
  };
}

function range(hint) {
  return (label) => {
    const [low, high] = ["Lowest", "Highest"].map((end) => numberInput({ "aria-label": end }));
    return {
      element: group(label, h("div.inline", low, h("span.between", "to"), high), hint),
      // An end that is left empty is the service's.
      read: () =>
        (low.value || high.value) && [
          low.value || service.scale.minimum,
          high.value || service.scale.maximum,
        ],
      set: (ends) => ([low.value, high.value] = ends),
    };
  };
}

function flag(label) {
  const input = h("input", { type: "checkbox" });
  const set = (value) => (input.checked = value);
  return { element: tick(label, input), read: () => input.checked, set };
}
