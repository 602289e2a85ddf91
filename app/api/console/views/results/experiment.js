// An experiment: whether it is decided, each variant's lift with its interval, and its days.

import { h } from "../../dom.js";
import { counted, day, fixed, percent, whole } from "../../format.js";
import { byDay, colour, daysOf, lineChart } from "../../parts/lines.js";
import { card } from "../../parts/page.js";

const INTERVAL =
  "A bar is the 95% interval of the lift over the control. It holds however often you look, " +
  "and a variant differs from the control once its bar is clear of the line.";

// From a handful of conversions, an interval runs from −100% to many thousands.
const WIDEST_TELLING_LIFT = 10;

const isTelling = ({ interval }) =>
  interval && (interval[0] > 0 || interval[1] < WIDEST_TELLING_LIFT);
const lift = (share) => percent(share, "exceptZero");

export function experimentCards(results) {
  const { control, winner, started_at: started, ended_at: ended } = results;
  const variants = Object.entries(results.variants).sort(
    ([a], [b]) => (b === control) - (a === control),
  );
  const ends = variants.flatMap(([, variant]) => (isTelling(variant) ? variant.interval : []));
  const edges = [Math.min(0, ...ends), Math.max(0, ...ends)];
  const row = ([name, variant], place) =>
    h(
      "li",
      h(
        "div.what",
        h(
          `div.key.${colour(place)}`,
          h("strong", h("bdi", name)),
          name === control && h("span.badge", "Control"),
          name === winner && h("span.badge.current", "Winner"),
        ),
        h("small.quiet", `${counted(variant.lists, "list")}, ${counted(variant.clicks, "click")}`),
      ),
      figure(
        variant.rate === null ? "–" : percent(variant.rate),
        `${whole(variant.converted)} of ${counted(variant.users, "user")} converted`,
      ),
      name !== control && liftOf(variant, edges, place),
    );
  const days = daysOf(variants.flatMap(([, variant]) => variant.days));
  const series = (values) => variants.map(([name, variant]) => [name, values(variant.days)]);
  const clicks = series((rows) => byDay(days, rows, "clicks"));
  const rates = series((rows) => ratesSoFar(days, rows));
  return [
    card(
      `Experiment ${results.experiment}`,
      ended ? `${day(started)} to ${day(ended)}` : `Running since ${day(started)}`,
      h(`p.decision.${winner === null ? "undecided" : "success"}`, results.verdict),
      [...results.warnings, ...(results.notes ?? [])].map((text) => h("p.warning", text)),
      h("ul.rows.variants", variants.map(row)),
      h("small.quiet", INTERVAL),
    ),
    h(
      "div.grid.halves.level",
      card("Clicks over time", "Each day", lineChart(days, clicks)),
      card(
        "Conversions over time",
        "So far",
        lineChart(days, rates, (value) => `${fixed(value, value % 1 ? 1 : 0)}%`),
      ),
    ),
  ];
}

const figure = (value, note) => h("div.what", h("strong.large", value), h("small.quiet", note));

/** The picture spans the lifts from `least` to `most`, with a margin. */
function liftOf(variant, [least, most], place) {
  if (!isTelling(variant)) return figure("–", "Too few conversions to give a lift");
  const [low, high] = variant.interval;
  const at = (share) => 5 + (90 * (share - least)) / (most - least);
  return [
    figure(`${lift(variant.lift)} lift`, `between ${lift(low)} and ${lift(high)}`),
    h(
      `div.interval.${colour(place)}`,
      { "aria-hidden": "true" },
      h("hr", { style: { left: `${at(0)}%` } }),
      h("div", { style: { left: `${at(low)}%`, right: `${100 - at(high)}%` } }),
      h("span", { style: { left: `${at(variant.lift)}%` } }),
    ),
  ];
}

/** In percent. Counts would favour the variant with the larger share. */
function ratesSoFar(days, rows) {
  const [newUsers, newlyConverted] = ["users", "converted"].map((name) => byDay(days, rows, name));
  let [users, converted] = [0, 0];
  return days.map((_, at) => {
    [users, converted] = [users + newUsers[at], converted + newlyConverted[at]];
    return users && (100 * converted) / users;
  });
}
