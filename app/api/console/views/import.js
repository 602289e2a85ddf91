// Uploading files. Each gets a preview, and is stored only when that is asked for.

import { request } from "../api.js";
import { h, icon } from "../dom.js";
import { curlButton } from "../parts/curl.js";
import { button, heading } from "../parts/page.js";
import { importJob } from "./import/job.js";
import { otherImport } from "./import/progress.js";

// These outlast the view, so that an import can be left to run, and looked at or retried later.
const jobs = new Set();
const cards = h("div.stack");
const importAll = button(null, () => readyJobs().forEach((job) => job.store()), "primary");
importAll.hidden = true;

const readyJobs = () => [...jobs].filter((job) => job.isReady);

export async function importView(_, signal) {
  const example = request("POST", ["imports"], { file: { name: "ratings.csv" } });
  const requests = () => (jobs.size ? [...jobs].map((job) => job.request()) : [example]);
  const subtitle =
    "Ratings, events or a catalogue. Nothing is stored until you have seen a preview.";
  return [
    heading("Import", subtitle, importAll, curlButton(requests)),
    await otherImport(signal),
    dropZone(add),
    cards,
  ];
}

function add(files) {
  const added = [...files].map((file) => importJob(file, changed));
  for (const job of added) jobs.add(job);
  cards.prepend(...added.map((job) => job.card));
}

function changed() {
  for (const job of jobs) if (job.isRemoved) jobs.delete(job);
  importAll.hidden = readyJobs().length < 2;
  importAll.textContent = `Import ${readyJobs().length} files`;
}

function dropZone(onFiles) {
  const onchange = () => {
    onFiles(input.files);
    // Or choosing the same file again, once it is mended, would be no change.
    input.value = "";
  };
  const input = h("input.unseen", { type: "file", multiple: true, onchange });
  const dragged = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") onFiles(event.dataTransfer.files);
  };
  const zone = h(
    "label.drop",
    { ondragover: dragged, ondragleave: dragged, ondrop: dragged },
    input,
    icon("upload"),
    h("strong", "Drop files here, or choose some"),
    h("span.quiet", "CSV and other delimited text, JSON, Excel or Parquet, also in gzip or a zip."),
  );
  return zone;
}
