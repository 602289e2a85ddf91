// Lists served and their clicks, for the whole site or for one placement with its experiment.

import { get, send } from "../api.js";
import { address, h } from "../dom.js";
import { counted, percent, whole } from "../format.js";
import { curlButton } from "../parts/curl.js";
import { field, select } from "../parts/form.js";
import { byDay, daysOf, lineChart } from "../parts/lines.js";
import { live } from "../parts/loading.js";
import * as page from "../parts/page.js";
import { service, typeFor } from "../service.js";
import { experimentCards } from "./results/experiment.js";

const POLL_MS = 10_000;
const DAYS = 30;
const NO_CLICKS =
  "A click is an event or a rating that carries the list_id of the list that led to it.";

export const resultsView = (name, signal) =>
  name === null ? site(signal) : placement(name, signal);

async function site(signal) {
  const [traffic, body] = [get(["traffic"], { days: DAYS }), h("div")];
  await live(body, POLL_MS, signal, async () => {
    const [served, { items }] = await Promise.all([send(traffic), send(get(["placements"]))]);
    const stored = new Map(items.map((one) => [one.name, one]));
    const counts = new Map(Object.entries(served.placements));
    const placementRow = (name) => {
      const badge = stored.get(name)?.variants && h("span.badge.current", "Experiment");
      return row([page.link("results", name), " ", badge], counts.get(name));
    };
    const rows = [
      ...[...new Set([...stored.keys(), ...counts.keys()])].map(placementRow),
      ...Object.entries(served.routes).map(([route, one]) =>
        row([route, h("small.quiet", " with no placement")], one),
      ),
    ];
    const ignored = served.ignored_list_ids;
    return h(
      "div.stack",
      page.card(
        "By placement",
        `The last ${DAYS} days`,
        rows.length
          ? page.table(["List", "Served", "Clicks", "Rate"], rows)
          : page.nothing("No list has been served in this time."),
        ignored > 0 &&
          h("p.warning", `Ignored: ${counted(ignored, "list_id")} that this site did not issue.`),
        h("small.quiet", NO_CLICKS, " The console's own lists are not counted."),
      ),
      trafficCharts([...counts.values(), ...Object.values(served.routes)]),
    );
  });
  const subtitle = "Whether people use the lists. Open a placement for its experiment.";
  const copy = curlButton(() => [traffic]);
  return [page.heading("Results", subtitle, copy), body];
}

function row(name, { lists = 0, clicks = 0, click_rate: rate = null } = {}) {
  return [name, whole(lists), whole(clicks), rate === null ? "–" : percent(rate)];
}

/** Of all these placements and routes together. */
function trafficCharts(parts) {
  const days = daysOf(parts.flatMap((part) => part.days));
  const chart = (title, name) => {
    const each = parts.map((part) => byDay(days, part.days, name));
    const sums = days.map((_, at) => each.reduce((sum, values) => sum + values[at], 0));
    const total = parts.reduce((sum, part) => sum + part[name], 0);
    return page.card(title, `${whole(total)} in ${DAYS} days`, lineChart(days, [[name, sums]]));
  };
  const charts = [chart("Lists served", "lists"), chart("Clicks on them", "clicks")];
  return days.length > 0 && h("div.grid.halves.level", charts);
}

async function placement(name, signal) {
  const steps = ["placements", name, "results"];
  const latest = (await send(get(steps))).experiment;
  const numbers = Array.from({ length: latest }, (_, n) => [latest - n, `Number ${latest - n}`]);
  const types = [...service.eventTypes, ...(service.hasRatings ? ["rating"] : [])];
  const goals = [["", "Any sign of interest"], ...types.map((type) => [type, type])];
  const goal = select("Goal", goals, () => update(), typeFor("purchase"));
  const number = select("Experiment", numbers, () => update());
  const call = () =>
    get(steps, {
      goal: goal.value || undefined,
      experiment: number.value || undefined,
      days: DAYS,
    });
  const body = h("div");
  const update = await live(body, POLL_MS, signal, async () => {
    const results = await send(call());
    const none = page.card("No experiment", null, h("p.quiet", results.verdict));
    return h(
      "div.stack",
      results.experiment ? experimentCards(results) : none,
      trafficCharts([results.traffic]),
    );
  });
  const edit = h("a.button", { href: address("placements", name) }, "Edit placement");
  const copy = curlButton(() => [call()]);
  const subtitle = "Its lists' clicks, and whether a variant makes more users convert.";
  return [
    page.heading(page.kindAndName("Results of", name), subtitle, copy, edit),
    latest &&
      h("div.inline.asking", field("Goal", goal), latest > 1 && field("Experiment", number)),
    body,
  ];
}
