// Forms and their fields, and the service's errors beside the fields that they are about.

import { Failure } from "../api.js";
import { address, h, icon } from "../dom.js";
import { capitalised } from "../format.js";
import { button } from "./page.js";

let faults = 0;

export function form(onSubmit, ...content) {
  const onsubmit = (event) => {
    event.preventDefault();
    onSubmit();
  };
  return h("form", { onsubmit }, content);
}

export const field = (label, control, hint) =>
  h("div.field", h("label", h("span", label), control), hint && h("small.quiet", hint));

/** A field of several controls. */
export const group = (label, content, hint) =>
  h(
    "div.field",
    { role: "group", "aria-label": label },
    h("span", label),
    content,
    hint && h("small.quiet", hint),
  );

export const tick = (label, control) => h("label.tick", control, label);

export const numberInput = (attributes) =>
  h("input", { type: "number", step: "any", ...attributes });

/** The different lines of a text, without empty ones. */
export const lines = (text) => [
  ...new Set(text.split("\n").map((line) => line.trim()).filter(Boolean)),
];

/** `options` are pairs of a value and its text. */
export function select(label, options, onChange, chosen) {
  const choice = ([value, text]) => h("option", { value, selected: value === chosen }, text);
  return h("select", { "aria-label": label, onchange: () => onChange?.() }, options.map(choice));
}

/** Says which step of an error's `loc` this element holds. Such elements nest as the body does. */
export function named(step, element) {
  element.dataset.step = step;
  return element;
}

/** Rows that can be added and removed. `make` gives a row's `content`, and its `read`. */
export function repeatable(noun, values, make) {
  const [element, reads] = [h("div.repeated"), new WeakMap()];
  const edited = () => element.dispatchEvent(new Event("input", { bubbles: true }));
  const add = (value) => {
    const { content, read } = make(value);
    const onclick = () => {
      row.remove();
      more.focus();
      edited();
    };
    const remove = { type: "button", "aria-label": `Remove this ${noun}`, onclick };
    const row = h("div.row", content, h("button.remove", remove, icon("close")));
    reads.set(row, read);
    return element.insertBefore(row, more);
  };
  const addEmpty = () => {
    add().querySelector("input").focus();
    edited();
  };
  const article = /^[aeiou]/.test(noun) ? "an" : "a";
  const more = element.appendChild(button(`Add ${article} ${noun}`, addEmpty, "small"));
  values.forEach(add);
  /** Rows that read as undefined are left out. `stepOf` names a row as the body will. */
  const read = (stepOf = (_, place) => place) => {
    const found = [];
    for (const row of element.querySelectorAll(":scope > .row")) {
      const value = reads.get(row)();
      named(value === undefined ? "" : stepOf(value, found.length), row);
      if (value !== undefined) found.push(value);
    }
    return found;
  };
  return { element, read };
}

/**
 * Shows each of a failure's fields in its place, instead of the earlier ones.
 * Gives a failure with what remains to be said.
 */
export function markFaults(root, failure) {
  for (const old of root.querySelectorAll(".fault")) old.remove();
  for (const old of root.querySelectorAll("[aria-invalid]")) old.removeAttribute("aria-invalid");
  if (!failure?.fields?.length) return failure;
  const others = failure.fields.filter(({ loc, msg }) => !mark(placeOf(root, loc.slice(1)), msg));
  return new Failure(failure.status, others.length ? others : "correct what is marked in the form");
}

/** The innermost field or row that the steps lead to. */
function placeOf(root, steps) {
  let place = null;
  for (const step of steps) {
    const isNext = (one) =>
      one.dataset.step === String(step) && one.parentNode.closest("[data-step]") === place;
    const next = [...root.querySelectorAll("[data-step]")].find(isNext);
    if (!next) break;
    place = next;
  }
  return place?.matches(".field, .row") ? place : null;
}

function mark(place, message) {
  if (!place) return false;
  const control = place.querySelector("input, textarea, select");
  const id = `fault-${++faults}`;
  place.append(h("small.fault", { id }, capitalised(message), pointer(control.value, message)));
  control.setAttribute("aria-invalid", "true");
  control.setAttribute("aria-describedby", id);
  for (let part = place; part; part = part.parentElement)
    if (part.matches("details")) part.open = true;
  return true;
}

/** A filter's text, with the word marked at which its error is. */
function pointer(text, message) {
  const at = /^at character (\d+)/.exec(message)?.[1];
  if (!at) return null;
  const characters = [...text];
  const [, word, rest] = /^(\S*)(.*)/s.exec(characters.slice(at - 1).join(""));
  return h("code", characters.slice(0, at - 1).join(""), h("mark", word || "\u00a0"), rest);
}

/** Opens the view for the name that is typed. `tidy` is what to do to the text first. */
export function opener(view, { label, placeholder = label, verb, tidy = (text) => text }) {
  const input = h("input", { "aria-label": label, placeholder, required: true });
  const open = () => (location.hash = address(view, tidy(input.value)));
  return form(open, h("div.inline", input, h("button.button.primary", verb)));
}
