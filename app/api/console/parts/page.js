// The pieces that every view is made of.

import { address, fill, h } from "../dom.js";
import { capitalised, nameOf } from "../format.js";

export function heading(title, subtitle, ...actions) {
  return h("header.heading", h("h1", title), h("div.actions", actions), h("p.quiet", subtitle));
}

/** `aside` sits across from the title. */
export function card(title, aside, ...content) {
  const head = h("header", h("h2", title), aside && h("div.aside", aside));
  return h("section.card", { "aria-label": title }, head, content);
}

export const button = (label, onclick, kind = "plain") =>
  h(`button.button.${kind}`, { type: "button", onclick }, label);

export const field = (label, control, hint) =>
  h("div.field", h("label", h("span", label), control), hint && h("small.quiet", hint));

export const tick = (label, control) => h("label.tick", control, label);
export const nothing = (text) => h("p.nothing", text);
export const problem = (failure) => h("p.problem", { role: "alert" }, capitalised(failure.message));

export const itemLink = (item) =>
  h("a.name", { href: address("item", item.item_id), dir: "auto" }, nameOf(item));

/** From `{label: value}`. */
export function figures(values) {
  const figure = ([label, value]) => h("div", h("dt", label), h("dd", value));
  return h("dl.figures", Object.entries(values).map(figure));
}

export function table(columns, rows) {
  return h(
    "table",
    h(
      "thead",
      h(
        "tr",
        columns.map((name) => h("th", { scope: "col" }, name)),
      ),
    ),
    h(
      "tbody",
      rows.map((cells) =>
        h(
          "tr",
          cells.map((cell) => h("td", cell)),
        ),
      ),
    ),
  );
}

export function form(onSubmit, ...content) {
  const onsubmit = (event) => {
    event.preventDefault();
    onSubmit();
  };
  return h("form", { onsubmit }, content);
}

export function select(label, options, onChange) {
  const choices = options.map(([value, text]) => h("option", { value }, text));
  return h("select", { "aria-label": label, onchange: () => onChange?.() }, choices);
}

export function dialog(title, ...content) {
  const onclose = () => box.remove();
  const box = h(
    "dialog",
    { "aria-label": title, onclose },
    h("div.stack", h("h2", title), content),
  );
  document.body.appendChild(box).showModal();
  return box;
}

/**
 * Gives a function that runs `load` and hands the result to `draw`, or shows the failure in
 * `element`. An answer that a later call has overtaken is dropped.
 */
export function loader(element, load, draw = (content) => fill(element, content)) {
  let newest = 0;
  return async () => {
    const turn = ++newest;
    element.ariaBusy = "true";
    try {
      const result = await load();
      if (turn === newest) draw(result);
    } catch (failure) {
      if (turn === newest) fill(element, problem(failure));
    }
    if (turn === newest) element.ariaBusy = "false";
  };
}

/** Runs `work` again and again, with a pause, while the tab is in view and until `signal`. */
export async function repeat(milliseconds, signal, work) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
    if (signal.aborted) return;
    if (!document.hidden) await work();
  }
}
