// The placements, and the editing of one beside a preview.

import { get, request, send } from "../api.js";
import { address, fill, h } from "../dom.js";
import { curlButton } from "../parts/curl.js";
import { confirmation, leaveFor } from "../parts/dialog.js";
import { editor, readRecord } from "../parts/editor.js";
import { opener } from "../parts/form.js";
import * as page from "../parts/page.js";
import { draftExperiment, runningExperiment } from "./placements/experiment.js";
import { parameterFields } from "./placements/parameters.js";
import { previewCard } from "./placements/preview.js";
import { summaryOf } from "./placements/summary.js";

const LABELS = { parameters: "Parameters", variants: "Variants", control: "Control" };
const OWN_NAMES = ["category", "published_at", "item_id"];
const MOST_NAMES = 12;

export const placementsView = (name) => (name === null ? overview() : details(name));

async function overview() {
  const all = get(["placements"]);
  const { items } = await send(all);
  const row = ({ name, parameters, variants }) => [
    h(
      "div.what",
      h(
        "div",
        page.link("placements", name),
        " ",
        variants && h("span.badge.current", "Experiment"),
      ),
      h("small.quiet", summaryOf(parameters) || "The default list"),
    ),
    page.link("results", name, "Results"),
  ];
  const tidy = (name) => name.trim();
  return [
    page.heading(
      "Placements",
      "A list's filters and rules under a name, so that changing them needs no release of your app.",
      curlButton(() => [all]),
    ),
    h(
      "div.grid.narrow-first",
      page.card(
        "New placement",
        null,
        opener("placements", { label: "Name", placeholder: "e.g. home", verb: "Create", tidy }),
        h("small.quiet", "Your app then adds placement=NAME to any list that it asks for."),
      ),
      page.card(
        "Stored",
        null,
        items.length ? page.table(["Placement", ""], items.map(row)) : page.nothing("None yet."),
      ),
    ),
  ];
}

async function details(name) {
  const steps = ["placements", name];
  const [record, { items: users }, { items }] = await Promise.all([
    readRecord(steps),
    send(get(["users"], { limit: 1 })),
    send(get(["items"], { limit: 50 })),
  ]);
  const attributes = [...new Set(items.flatMap((item) => Object.keys(item.attributes)))];
  const names = [...attributes.slice(0, MOST_NAMES), ...OWN_NAMES];
  let stored = record?.value;

  const build = (placement) => {
    const given = placement?.parameters ?? {};
    const own = parameterFields(given, { unset: "Default", names });
    const stop = (keep) => edit.save(() => ({ parameters: keep(own.read()) }));
    const experiment = placement?.variants
      ? runningExperiment(placement, stop)
      : draftExperiment(given, names);
    const typed = () => ({ parameters: own.read(), ...experiment.read() });
    return { content: [own.content, experiment.content], typed };
  };
  const onStored = (placement) => {
    stored = placement;
    drawHead();
    nameTheButton();
    preview.update();
  };
  const edit = editor({ steps, noun: "placement", record, labels: LABELS, build, onStored });
  const nameTheButton = () =>
    fill(edit.submit, edit.fields.querySelector(".variant") ? "Save and start" : "Save");
  edit.fields.addEventListener("input", nameTheButton);

  const busiest = { user: users[0]?.user_id, item: items[0]?.item_id };
  const preview = previewCard(edit, busiest);
  const head = h("div");
  const requests = () => [
    request("PUT", steps, { body: { ...stored, name: undefined } }),
    preview.appRequest(name),
  ];
  const drawHead = () => {
    const subtitle = stored
      ? "The preview follows as you type; your app, once you save."
      : "Not saved yet.";
    const remove = page.button("Delete", () => confirmDeletion(name), "danger");
    const actions = stored && [curlButton(requests), remove];
    fill(head, page.heading(page.kindAndName("Placement", name), subtitle, actions));
  };
  drawHead();
  await preview.update();
  return [head, h("div.grid.halves", page.card("Rules", null, edit.element), preview.element)];
}

function confirmDeletion(name) {
  const remove = async () => {
    await send(request("DELETE", ["placements", name]));
    leaveFor(
      address("placements"),
      h("p.success", { role: "status" }, "The placement is deleted."),
    );
  };
  const text = ["Every list that names ", h("strong", h("bdi", name)), " is refused from then on."];
  confirmation("Delete this placement?", h("p", text, " Its results are kept."), "Delete", remove);
}
