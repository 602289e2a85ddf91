// The pieces that every view is made of.

import { address, h } from "../dom.js";
import { capitalised, nameOf } from "../format.js";

export function heading(title, subtitle, ...actions) {
  return h("header.heading", h("h1", title), h("div.actions", actions), h("p.quiet", subtitle));
}

/** A heading's title for one user or placement. */
export const kindAndName = (kind, name) => [h("span.kind", `${kind} `), h("bdi", name)];

/** `aside` sits across from the title. */
export function card(title, aside, ...content) {
  const head = h("header", h("h2", title), aside && h("div.aside", aside));
  return h("section.card", { "aria-label": title }, head, content);
}

export const button = (label, onclick, kind = "plain") =>
  h(`button.button.${kind}`, { type: "button", onclick }, label);

export const nothing = (text) => h("p.nothing", text);
export const problem = (failure, more) =>
  h("p.problem", { role: "alert" }, capitalised(failure.message), more);

export const link = (view, id, text = id) =>
  h("a.name", { href: address(view, id), dir: "auto" }, text);
export const itemLink = (item) => link("item", item.item_id, nameOf(item));

/** From `{label: value}`. */
export function figures(values) {
  const figure = ([label, value]) => h("div", h("dt", label), h("dd", value));
  return h("dl.figures", Object.entries(values).map(figure));
}

/** From pairs of a label and a value. */
export function facts(pairs) {
  const fact = ([label, value]) => h("div", h("dt.quiet", label), h("dd", value));
  return h("dl.facts", pairs.map(fact));
}

/** A column that is false is left out, and so must its cells be. */
export function table(columns, rows) {
  const given = (cells) => cells.filter((cell) => cell !== false);
  const head = given(columns).map((name) => h("th", { scope: "col" }, name));
  const cell = (content) => h("td", content);
  const body = rows.map((cells) => h("tr", given(cells).map(cell)));
  return h("table", h("thead", h("tr", head)), h("tbody", body));
}
