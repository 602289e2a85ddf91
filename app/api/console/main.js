// Chooses the view from the address, and asks for the key when the service wants one.

import { key } from "./api.js";
import { address, fill, h } from "./dom.js";
import { isRecordGone, takeNotice } from "./parts/dialog.js";
import { hasUnsavedEdits } from "./parts/editor.js";
import { whileBusy } from "./parts/loading.js";
import { button, problem } from "./parts/page.js";
import { connect, hasHistory, lookAgain, service } from "./service.js";
import { retryLater, watchService } from "./status.js";
import { importView } from "./views/import.js";
import { itemView } from "./views/item.js";
import { fullKeyNeeded, keyView } from "./views/key.js";
import { overview } from "./views/overview.js";
import { placementsView } from "./views/placements.js";
import { resultsView } from "./views/results.js";
import { tryView } from "./views/try.js";
import { userView } from "./views/user.js";
import { welcome } from "./views/welcome.js";

// `make` gets the id in the address, and a signal that is aborted when the view is left.
// With no ratings or events, the next step is shown instead, unless the view `isUseful` even so.
const always = { needsFullKey: true, isUseful: () => true };
const VIEWS = new Map([
  ["overview", { label: "Overview", make: overview, needsFullKey: true }],
  ["try", { label: "Try it", make: tryView }],
  ["user", { label: "Users", make: userView, needsFullKey: true }],
  ["item", { label: "Items", make: itemView, isUseful: () => service.hasItems }],
  ["placements", { label: "Placements", make: placementsView, ...always }],
  ["results", { label: "Results", make: resultsView, ...always }],
  ["import", { label: "Import", make: importView, ...always }],
]);

const DEMO = "This is the demo. All its data is generated.";
const LEAVE = "Leave without saving? Your changes will be lost.";

const main = document.querySelector("main");
let visit = new AbortController();
let connected = false;

function beginVisit() {
  visit.abort();
  visit = new AbortController();
  document.querySelector("dialog")?.close();
  return visit.signal;
}

async function show() {
  const signal = beginVisit();
  main.ariaBusy = "true";
  const content = await whileBusy(main, load(signal)).catch((failure) => {
    retryLater(failure, () => signal.aborted || show());
    return h("div.stack", problem(failure), h("p", button("Try again", show)));
  });
  if (!signal.aborted) present(content);
}

async function load(signal) {
  const [asked, query] = location.hash.slice(2).split("?");
  if (!connected) await connect();
  connected = true;
  const name = VIEWS.has(asked) ? asked : service.readOnly ? "try" : "overview";
  if (!signal.aborted) drawHeader(name);
  await lookAgain();
  if (signal.aborted) return null;
  return contentOf(VIEWS.get(name), new URLSearchParams(query).get("id"), signal);
}

function contentOf(view, id, signal) {
  if (view.needsFullKey && service.readOnly) return fullKeyNeeded(view.label, changeKey);
  if (!hasHistory() && !view.isUseful?.()) return welcome(signal, show);
  return view.make(id || null, signal);
}

function present(content) {
  const demo = connected && service.isDemo && h("small.quiet.generated", DEMO);
  fill(main, demo, takeNotice(), content).ariaBusy = "false";
  scrollTo(0, 0);
  const wanted = main.querySelector("[autofocus]");
  (wanted ?? main).focus({ preventScroll: !wanted });
}

function drawHeader(current) {
  const links = [...VIEWS].map(([name, { label }]) =>
    h("a", { href: address(name), "aria-current": name === current && "page" }, label),
  );
  fill(document.querySelector("nav"), current && links);
  fill(
    document.querySelector("#session"),
    current && service.readOnly && h("span.badge", "Read-only"),
    key.get() !== null && h("button.link", { onclick: changeKey }, "Forget key"),
  );
  // Without the id, which would outlive an erasure in the titles of the browser's history.
  document.title = current ? `${VIEWS.get(current).label} · slopeone` : "slopeone";
}

function changeKey() {
  askForKey(false);
}

function askForKey(wasRefused) {
  beginVisit();
  key.forget();
  connected = false;
  drawHeader(null);
  present(keyView(wasRefused, show));
}

// The address has changed by now, also with the Back button, so staying means putting it back.
addEventListener("hashchange", ({ oldURL }) => {
  if (isRecordGone() || !hasUnsavedEdits() || confirm(LEAVE)) show();
  else history.pushState(null, "", oldURL);
});
addEventListener("beforeunload", (event) => hasUnsavedEdits() && event.preventDefault());
addEventListener("unauthorized", () => askForKey(key.get() !== null));
watchService(document.querySelector("#status"));
show();
