// Keeping the keyboard's way short, and its place when the page is drawn again.

const CONTROLS = "a, button";

/** Tab passes through one row of `list`, and one button of a toolbar. Arrows reach the others. */
export function roving(list) {
  const enter = (row, focused) => {
    for (const control of list.querySelectorAll(CONTROLS)) {
      const bar = control.closest("[role=toolbar]");
      const stop = bar && (bar.contains(focused) ? focused : bar.firstChild);
      control.tabIndex = row.contains(control) && (!bar || control === stop) ? 0 : -1;
    }
  };
  list.addEventListener("focusin", ({ target }) => enter(target.closest("li"), target));
  list.addEventListener("keydown", (event) => {
    const next = !event.altKey && !event.metaKey && neighbour(event.target, event.key);
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
  enter(list.firstChild, null);
  return list;
}

function neighbour(control, key) {
  const row = control.closest("li");
  const controlsOf = (one) => [...(one?.querySelectorAll(CONTROLS) ?? [])];
  const place = controlsOf(row).indexOf(control);
  return {
    ArrowLeft: controlsOf(row)[place - 1],
    ArrowRight: controlsOf(row)[place + 1],
    ArrowUp: controlsOf(row.previousSibling)[place],
    ArrowDown: controlsOf(row.nextSibling)[place],
  }[key];
}

/** Drawing replaces the focused control, so the focus goes to the one that takes its place. */
export function keepingFocus(element, draw, otherwise) {
  const controls = () => [...element.querySelectorAll(CONTROLS)];
  const place = controls().indexOf(document.activeElement);
  draw();
  if (place < 0) return;
  (controls()[place] ?? controls().at(-1) ?? otherwise)?.focus({ preventScroll: true });
}
