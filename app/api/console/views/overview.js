// Counts, charts, the worker's state, and how well the lists do.

import { get, send } from "../api.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { comparison, spreadChart, timeChart } from "../parts/charts.js";
import { curlButton } from "../parts/curl.js";
import { live } from "../parts/loading.js";
import { card, facts, figures, heading, nothing, problem } from "../parts/page.js";

const POLL_MS = 2_000;
// The charts cost the service a pass over every rating.
const CHART_REST_MS = 30_000;
const STATES = { current: "Up to date", behind: "Catching up", failing: "Failing" };

export async function overview(_, signal) {
  const requests = [get(["stats"]), get(["stats", "ratings"])];
  const body = h("div");
  let charts = { due: 0 };
  await live(body, POLL_MS, signal, async () => {
    const stats = await send(requests[0]);
    if (stats.ratings && charts.position !== stats.position && Date.now() >= charts.due) {
      const due = Date.now() + CHART_REST_MS;
      charts = { ...(await send(requests[1])), position: stats.position, due };
    }
    return h("div.stack", content(stats, charts));
  });
  const subtitle = "What the service holds, and how well its lists are doing.";
  const copy = curlButton(() => requests);
  return [heading("Overview", subtitle, copy), body];
}

function content(stats, charts) {
  const problems = Object.entries(stats.problems);
  const [hasRatings, hasEvents] = [stats.ratings > 0, stats.events > 0];
  return [
    problems.map(([part, text]) => problem(new Error(`${part}: ${text}`))),
    figures({
      ...(hasRatings && { Ratings: format.whole(stats.ratings) }),
      ...(hasEvents && { Events: format.whole(stats.events) }),
      Users: format.whole(stats.users),
      Items: format.whole(stats.items),
      ...(hasRatings && { Scale: format.span(...stats.scale) }),
    }),
    hasRatings &&
      h(
        "div.grid.wide-first.level",
        overTime(charts),
        card("Spread of ratings", null, spreadChart(charts.spread)),
      ),
    h(
      `div.grid.level.${hasEvents ? "thirds" : "wide-first"}`,
      hasEvents && byType(stats.events_by_type),
      quality(stats),
      worker(stats),
    ),
  ];
}

function byType(counts) {
  const rows = Object.entries(counts).map(([type, count]) => [type, count, format.whole(count)]);
  return card("Events by type", null, comparison(rows.sort(([, a], [, b]) => b - a)));
}

function overTime({ over_time: periods, period_days: days, untimed }) {
  if (!periods.length) return card("Ratings over time", null, nothing("No rating has a time."));
  const width = days === 1 ? "One bar a day" : `${days} days a bar`;
  const left = untimed ? `; ${format.whole(untimed)} without a time` : "";
  return card("Ratings over time", width + left, timeChart(periods));
}

function quality({ quality, worker }) {
  if (!quality) {
    const why = worker.refreshing ? "Being measured now." : "Too little history to measure it yet.";
    return card("List quality", null, nothing(why));
  }
  const { auto, best_source: best, popular, measure, cases } = quality;
  const isShare = measure.startsWith("hit rate");
  const text = (value) => (isShare ? format.percent(value) : format.fixed(value, 3));
  const meaning = isShare
    ? "How often the next item that a user liked was among their first ten"
    : "How near the top ten users' liked items came when they were held back";
  const scores = Object.entries({ Auto: auto, "Best simple rule": best.score, Popular: popular });
  return card(
    "List quality",
    `By ${measure}`,
    popular > 0 &&
      h("p.verdict", h("strong", `${format.fixed(auto / popular, 1)}×`), " a popular list's score"),
    h("div.contest", comparison(scores.map(([label, score]) => [label, score, text(score)]))),
    h(
      "small.quiet",
      `${meaning}, in ${format.counted(cases, "case")} from this site's own history. `,
      `The best simple rule is “${best.name}”, one of auto's signals on its own.`,
    ),
  );
}

function worker({ worker, position, algorithm }) {
  const refreshed = worker.refreshed_at ? format.ago(worker.refreshed_at) : "not yet";
  const importing = worker.import_progress;
  const known = {
    Lag: worker.lag ? `${format.counted(worker.lag, "position")} behind` : "none",
    Position: format.whole(position),
    "Last refresh": worker.refreshing ? "running now" : refreshed,
    "Changes since then": format.whole(worker.changes_since_refresh),
    "Default algorithm": format.algorithmName(algorithm),
    ...(importing !== null && { Import: `${format.percent(importing)} done` }),
  };
  const state = [
    h(`span.badge.unless-away.${worker.state}`, STATES[worker.state]),
    h("span.badge.if-away.failing", "No answer"),
  ];
  return card("Worker", state, facts(Object.entries(known)));
}
