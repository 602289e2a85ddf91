// Building elements. Text only ever becomes text nodes, so no title or id can become markup.

/** `h("a.quiet", {href, onclick}, "text", child)`. Null and false are left out. */
export function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    // The content security policy forbids the style attribute, but not its object.
    else if (key === "style") Object.assign(element.style, value);
    else if (isGiven(value)) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isGiven));
  return element;
}

const isGiven = (value) => value !== null && value !== undefined && value !== false;

const ICONS = {
  star: "m12 2.8 2.85 5.9 6.45.9-4.7 4.5 1.15 6.4L12 17.45 6.25 20.5l1.15-6.4-4.7-4.5 6.45-.9z",
  up: "M7 11v9H3v-9zm0 0 4-8a2.5 2.5 0 0 1 2.5 2.5V9H19a2 2 0 0 1 2 2.3l-1.2 7a2 2 0 0 1-2 1.7H7",
  down: "M17 13V4h4v9zm0 0-4 8a2.5 2.5 0 0 1-2.5-2.5V15H5a2 2 0 0 1-2-2.3l1.2-7a2 2 0 0 1 2-1.7H17",
  close: "M6 6l12 12M18 6 6 18",
  prompt: "m4 7 5 5-5 5m8 1h8",
  upload: "M12 16V4M7 9l5-5 5 5M4 15v5h16v-5",
};

export function svg(tag, attributes, children = []) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const pair of Object.entries(attributes)) element.setAttribute(...pair);
  return fill(element, children);
}

export function icon(name) {
  const attributes = { viewBox: "0 0 24 24", "aria-hidden": "true", class: `icon icon-${name}` };
  return svg("svg", attributes, svg("path", { d: ICONS[name] }));
}

/** The address of a view. It is all fragment, so it works under any path prefix. */
export function address(view, id) {
  return id === undefined ? `#/${view}` : `#/${view}?${new URLSearchParams({ id })}`;
}
