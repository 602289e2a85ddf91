// Bar charts from plain boxes, which follow the page's width and colours by themselves.

import { h } from "../dom.js";
import { compact, counted, day, plain } from "../format.js";
import { service } from "../service.js";
import { nothing } from "./page.js";

const MOST_BARS = 21;
const MOST_LABELS = 11;

export function spreadChart(spread) {
  if (!spread.length) return nothing("No ratings yet.");
  const bars = withGaps(spread).map(({ rating, count }) => ({ label: plain(rating), count }));
  const every = Math.ceil(bars.length / MOST_LABELS);
  const labels = bars.map(({ label }, place) => h("span", place % every === 0 && label));
  const summary = bars.map(tip).join(", ");
  return chart(summary, bars, h("div.labels.each", labels));
}

export function timeChart(periods) {
  const bars = periods.map(({ start, count }) => ({ label: day(start), count }));
  const days = bars.map(({ label }) => label);
  const busiest = bars.reduce((most, bar) => (bar.count > most.count ? bar : most));
  const summary = `From ${days[0]} to ${days.at(-1)}. The most was on ${tip(busiest)}`;
  return chart(summary, bars, dayLabels(days));
}

export function dayLabels(days) {
  const last = days.length - 1;
  const labels = [...new Set([0, last > 9 ? last >> 1 : 0, last])].map((at) => h("span", days[at]));
  return h(days.length > 2 ? "div.labels" : "div.labels.each", labels);
}

/** Rows of a label, a value and its text, drawn against the largest. */
export function comparison(rows) {
  const largest = Math.max(...rows.map(([, value]) => value)) || 1;
  const row = ([label, value, text]) => [
    h("span", label),
    h("div.track", h("div", { style: { width: `${(100 * value) / largest}%` } })),
    h("strong", text),
  ];
  return h("div.comparison", rows.map(row));
}

const tip = ({ label, count }) => `${label}: ${counted(count, "rating")}`;

function chart(summary, bars, labels) {
  const top = ceiling(Math.max(...bars.map(({ count }) => count)));
  const column = (bar) => {
    const style = { height: `${(100 * bar.count) / top}%` };
    return h("div.column", { title: tip(bar) }, bar.count > 0 && h("div", { style }));
  };
  return frame(summary, [top, top / 2, 0].map(compact), bars.map(column), labels);
}

/** `ticks` go down the side, and `labels` below. */
export function frame(summary, ticks, plot, labels) {
  const axis = ticks.map((text) => h("span", text));
  const attributes = { role: "img", "aria-label": summary };
  return h("div.chart", attributes, h("div.axis", axis), h("div.plot", plot), labels);
}

/** A top for an axis, whose half is a round whole number too. */
export function ceiling(largest) {
  const power = 10 ** Math.floor(Math.log10(Math.max(largest / 2, 1)));
  const steps = [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10].map((step) => step * power);
  return 2 * steps.find((step) => step >= largest / 2 && Number.isInteger(step));
}

/** A rating that nobody gave gets its empty place, if the others lie on an even grid. */
function withGaps(spread) {
  const { minimum, maximum } = service.scale;
  const counts = new Map(spread.map(({ rating, count }) => [plain(rating), count]));
  for (const step of [1, 0.5, (maximum - minimum) / (MOST_BARS - 1)]) {
    const length = Math.round((maximum - minimum) / step) + 1;
    if (length > MOST_BARS) continue;
    const grid = Array.from({ length }, (_, n) => minimum + n * step);
    const bars = grid.map((rating) => ({ rating, count: counts.get(plain(rating)) ?? 0 }));
    if (bars.filter(({ count }) => count).length === spread.length) return bars;
  }
  return spread;
}
