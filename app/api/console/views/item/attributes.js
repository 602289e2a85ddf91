// The fields for an item's attributes. Each has a stated type, so that the text 0012 stays text.

import { Failure } from "../../api.js";
import { h } from "../../dom.js";
import { group, lines, named, repeatable, select } from "../../parts/form.js";

// By `typeof`. `read` gives undefined for a text that is not what the type `needs`.
const TYPES = {
  string: { label: "Text", read: (text) => text },
  number: {
    label: "Number",
    needs: "a number such as 9.5",
    read: (text) => (text.trim() && Number.isFinite(+text) ? +text : undefined),
  },
  boolean: {
    label: "True or false",
    needs: "true or false",
    read: (text) => [true, false].find((one) => String(one) === text.trim().toLowerCase()),
  },
  object: { label: "List", read: lines },
};

/** `read` gives them all, with null for a removed one. `edited` keeps only those that were edited. */
export function attributeFields(stored) {
  const rows = repeatable("attribute", Object.entries(stored), row);
  const read = () => {
    const typed = rows.read();
    const names = typed.map(({ name }) => name);
    const twice = names.find((name, place) => names.indexOf(name) < place);
    if (twice) throw new Failure(422, `there are two attributes called “${twice}”`);
    const removed = Object.keys(stored).filter((name) => !names.includes(name));
    return [...typed, ...removed.map((name) => ({ name, value: null, isEdited: true }))];
  };
  const hint = "A list has one entry a line.";
  return {
    element: named("attributes", group("Attributes", rows.element, hint)),
    read: () => Object.fromEntries(read().map(({ name, value }) => [name, value])),
    edited(attributes) {
      const given = new Map(Object.entries(attributes));
      const edits = read().filter(({ isEdited }) => isEdited);
      return Object.fromEntries(edits.map(({ name }) => [name, given.get(name) ?? null]));
    },
  };
}

function row([name, value] = ["", ""]) {
  const label = h("input", { "aria-label": "Name", placeholder: "Name", value: name });
  const labels = Object.entries(TYPES).map(([key, { label }]) => [key, label]);
  const type = select("Type", labels, null, typeof value);
  const input = h("textarea", { "aria-label": "Value" }, [value].flat().join("\n"));
  input.rows = [value].flat().length || 1;
  let isEdited = false;
  const read = () => {
    if (!isEdited) return name ? { name, value } : undefined;
    const [called, { needs, read }] = [label.value.trim(), TYPES[type.value]];
    if (!called && !input.value) return undefined;
    const typed = read(input.value);
    if (typed === undefined) throw new Failure(422, `the attribute “${called}” must be ${needs}`);
    return { name: called, value: typed, isEdited };
  };
  const oninput = () => (isEdited = true);
  return { content: h("div.attribute", { oninput }, label, type, input), read };
}
