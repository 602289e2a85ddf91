// The form for an item's entry.

import { h } from "../../dom.js";
import { editor } from "../../parts/editor.js";
import { field, lines, named, tick } from "../../parts/form.js";
import { card } from "../../parts/page.js";
import { attributeFields } from "./attributes.js";

const LABELS = {
  title: "Title",
  description: "Description",
  categories: "Categories",
  attributes: "Attributes",
  hidden: "Hidden",
};

export function editCard(steps, record, onStored) {
  const { element } = editor({ steps, noun: "item", record, labels: LABELS, build, onStored });
  return card("Edit", null, element);
}

function build(item) {
  // Only these are sent, so that hiding an item cannot undo someone else's new title.
  const edited = new Set(["attributes"]);
  const control = (name, tag, given, text) =>
    h(tag, { ...given, oninput: () => edited.add(name) }, text);
  const title = control("title", "input", { value: item.title });
  const description = control("description", "textarea", { rows: 3 }, item.description);
  const categories = control("categories", "textarea", { rows: 3 }, item.categories.join("\n"));
  const hidden = control("hidden", "input", { type: "checkbox", checked: item.hidden });
  const attributes = attributeFields(item.attributes);
  return {
    content: [
      named("title", field(LABELS.title, title)),
      named("description", field(LABELS.description, description)),
      named("categories", field(LABELS.categories, categories, "One a line.")),
      attributes.element,
      tick("Hide from every list", hidden),
    ],
    edited,
    // An app changes the stock all day, which is no conflict with an edit of the price.
    atStake: (value) => ({ ...value, attributes: attributes.edited(value.attributes) }),
    typed: () => ({
      title: title.value.trim() || null,
      description: description.value.trim() || null,
      categories: lines(categories.value),
      attributes: attributes.read(),
      hidden: hidden.checked,
    }),
  };
}
