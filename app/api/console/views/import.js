// Uploading a file of ratings or a catalogue.

import { get, request, send, upload } from "../api.js";
import { address, fill, h, icon } from "../dom.js";
import { bytes, counted, plain, whole } from "../format.js";
import { curlButton } from "../parts/curl.js";
import * as page from "../parts/page.js";
import { service } from "../service.js";

const POLL_MS = 300;
// The service's advice is for the command line; here a button takes its place.
const SKIPPING_ADVICE = / To load the other rows, add --skip-bad-rows$/;

// These outlast the view, so that an import can be left to run, and looked at or retried later.
const outcome = h("div.stack", { "aria-live": "polite" });
let running = false;
let options;

export function importView() {
  options = optionsCard();
  let latest = { name: "ratings.csv" };
  const requestFor = (file, more) =>
    request("POST", ["imports"], { query: { ...options.query(), ...more }, file });
  const start = (file, more) => {
    if (!file || running) return;
    latest = file;
    run(requestFor(file, more), (retried) => start(file, retried));
  };
  const subtitle = "Load ratings or a catalogue: all of the file, or none of it.";
  return [
    page.heading(
      "Import",
      subtitle,
      curlButton(() => [requestFor(latest)]),
    ),
    h("div.grid.narrow-first", options.card, h("div.stack", dropZone(start), outcome)),
  ];
}

function optionsCard() {
  const number = (label, hint) =>
    h("input", { type: "number", step: "any", "aria-label": label, placeholder: plain(hint) });
  const low = number("Lowest rating", service.scale.minimum);
  const high = number("Highest rating", service.scale.maximum);
  const force = h("input", { type: "checkbox" });
  const scale = h(
    "div.field",
    h("span", "Scale"),
    h("div.inline", low, h("span.between", "to"), high),
    h("small.quiet", "As --scale. It becomes the service's scale."),
    page.tick("Even if that alters which ratings count as liked (--force)", force),
  );
  const isCatalogue = () => kind.value === "items";
  const kinds = [
    ["ratings", "Ratings"],
    ["items", "A catalogue: titles and categories"],
  ];
  const kind = page.select("The file holds", kinds, () => {
    scale.hidden = dates.hidden = isCatalogue();
    columns.placeholder = isCatalogue() ? "item,title,categories" : "user,item,rating,timestamp";
  });
  const columns = h("input", { placeholder: "user,item,rating,timestamp" });
  const orders = [
    ["", "Work it out"],
    ["dmy", "Day first"],
    ["mdy", "Month first"],
  ];
  const order = page.select("Dates such as 01/02/2024", orders);
  const dates = page.field("Dates such as 01/02/2024", order);
  const skip = h("input", { type: "checkbox" });
  const bounds = () => [low.value || service.scale.minimum, high.value || service.scale.maximum];
  return {
    card: page.card(
      "Options",
      null,
      page.field("The file holds", kind),
      scale,
      page.field("Columns", columns, "As --columns, if they are misread."),
      dates,
      page.tick("Skip bad rows and list them", skip),
    ),
    query: () => ({
      items: isCatalogue() || undefined,
      scale: !isCatalogue() && (low.value || high.value) ? bounds() : undefined,
      force: (!isCatalogue() && force.checked) || undefined,
      columns: columns.value.replaceAll(" ", "") || undefined,
      date_order: (!isCatalogue() && order.value) || undefined,
      skip_bad_rows: skip.checked || undefined,
    }),
  };
}

function dropZone(onFile) {
  const onchange = () => {
    onFile(input.files[0]);
    // Or choosing the same file again, once it is mended, would be no change.
    input.value = "";
  };
  const input = h("input.unseen", { type: "file", onchange });
  const dragged = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") onFile(event.dataTransfer.files[0]);
  };
  const zone = h(
    "label.drop",
    { ondragover: dragged, ondragleave: dragged, ondrop: dragged },
    input,
    icon("upload"),
    h("strong", "Drop a file here to import it, or choose one"),
    h("span.quiet", "CSV and other delimited text, JSON or Excel. It may be gzipped."),
  );
  return zone;
}

async function run(call, retry) {
  const [stage, bar] = [h("p.quiet"), h("progress", { "aria-label": "Progress" })];
  const show = (text, share) => {
    fill(stage, text);
    bar.value = share;
  };
  const report = (...content) =>
    fill(outcome, page.card(call.file.name, bytes(call.file.size), content));
  show("Uploading…", 0);
  report(bar, stage);
  running = true;
  const watching = new AbortController();
  page.repeat(POLL_MS, watching.signal, async () => {
    // If the service is away, the upload's own answer will say so.
    const share = (await send(get(["stats"])).catch(() => null))?.worker.import_progress;
    if (share) show("Checking and storing…", share);
  });
  try {
    report(summary(await upload(call, (share) => show("Uploading…", share))));
  } catch (failure) {
    report(refusal(failure, retry));
  }
  watching.abort();
  running = false;
}

function summary(result) {
  const { read, stored, unchanged, repeated, stale, skipped, erased, bad_rows: bad } = result;
  const counts = Object.entries({
    Read: read,
    Stored: stored,
    Unchanged: unchanged,
    Repeated: repeated,
    Stale: stale,
    Skipped: skipped,
  });
  const lines = bad.map(({ line, message }) =>
    h("li", h("strong", `Line ${whole(line)}`), message),
  );
  return [
    h(
      "p.success",
      stored ? `Imported ${counted(stored, "row")}. ` : "The file changed nothing. ",
      h("a", { href: address("try") }, "Try it"),
    ),
    page.figures(Object.fromEntries(counts.map(([label, count]) => [label, whole(count)]))),
    h("small.quiet", result.reading),
    erased > 0 && h("small.quiet", `Of the stale rows, ${whole(erased)} are of erased users.`),
    skipped > 0 && h("ul.rows.bad-lines", { "aria-label": "Bad lines" }, lines),
    skipped > bad.length && h("small.quiet", `And ${whole(skipped - bad.length)} more.`),
  ];
}

function refusal({ message, status }, retry) {
  const skippable = SKIPPING_ADVICE.test(message);
  const wasRefused = status >= 400 && status < 500;
  return [
    page.problem(new Error(message.replace(SKIPPING_ADVICE, ""))),
    wasRefused &&
      h("p.quiet", "Nothing was stored. Drop a mended file, or change the options and try again."),
    h(
      "div.inline",
      skippable &&
        page.button("Import the other rows", () => retry({ skip_bad_rows: true }), "primary"),
      page.button("Try again", () => retry()),
    ),
  ];
}
