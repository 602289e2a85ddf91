// Lines over days, one for each of a few series.

import { h, svg } from "../dom.js";
import { compact, day } from "../format.js";
import { ceiling, dayLabels, frame } from "./charts.js";
import { nothing } from "./page.js";

const DAY_MS = 86_400_000;
const COLOURS = 6;
const MOST_DOTS = 31;

/** The class that gives the series in this place its colour. */
export const colour = (place) => `series-${place % COLOURS}`;

/** Every day from the first to the last of these rows, as the service writes days. */
export function daysOf(rows) {
  const times = rows.map((row) => Date.parse(row.day));
  const first = Math.min(...times);
  const length = rows.length && (Math.max(...times) - first) / DAY_MS + 1;
  return Array.from({ length }, (_, n) => new Date(first + n * DAY_MS).toISOString().slice(0, 10));
}

/** The field `name` of the row for each day, or 0. */
export function byDay(days, rows, name) {
  const values = new Map(rows.map((row) => [row.day, row[name]]));
  return days.map((one) => values.get(one) ?? 0);
}

/** `series` are pairs of a name and a value for each day. */
export function lineChart(days, series, text = compact) {
  if (!days.length) return nothing("No list has been served in this time.");
  const top = ceiling(Math.max(...series.flatMap(([, values]) => values)));
  const line = ([, values], place) => {
    const points = values.map((value, at) => `${at + 0.5} ${1 - value / top}`);
    const dots = days.length > MOST_DOTS ? "" : points.map((point) => `M${point}h0`).join("");
    return [
      svg("path", { class: colour(place), d: `M${points.join("L")}` }),
      svg("path", { class: `${colour(place)} dots`, d: dots }),
    ];
  };
  const box = { class: "lines", viewBox: `0 0 ${days.length} 1`, preserveAspectRatio: "none" };
  const tip = (one, at) =>
    `${day(one)}: ${series.map(([name, values]) => `${name} ${text(values[at])}`).join(", ")}`;
  const tips = days.map(tip);
  const plot = [
    svg("svg", { ...box, "aria-hidden": "true" }, series.flatMap(line)),
    tips.map((title) => h("div.column", { title })),
  ];
  const summary = `From ${day(days[0])} to ${tips.at(-1)}`;
  const key = ([name], place) => h(`li.key.${colour(place)}`, h("bdi", name));
  return [
    frame(summary, [top, top / 2, 0].map(text), plot, dayLabels(days.map(day))),
    series.length > 1 && h("ul.legend", series.map(key)),
  ];
}
