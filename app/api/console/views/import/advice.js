// A refused file: the cause, and this page's controls that could help, where a command has flags.

import { h } from "../../dom.js";
import { span, whole } from "../../format.js";
import { field, select } from "../../parts/form.js";
import { UNCERTAIN } from "../../parts/loading.js";
import { button, problem } from "../../parts/page.js";
import { service, typeFor } from "../../service.js";
import { KIND_LABEL, KINDS, labelOf } from "./options.js";
import { word, wordsOf } from "./words.js";

// The narrowest first. A file need not use both ends of its scale.
const USUAL_SCALES = [
  [0, 1],
  [-1, 1],
  [1, 5],
  [0.5, 5],
  [0, 5],
  [1, 10],
  [0, 10],
  [-10, 10],
  [0, 100],
];
// Where one rating is a typing error, such as 55, the others fill little of any scale.
const LEAST_SHARE_OF_TOP = 0.7;

/** `amend` sets options, and reads the file again. */
export function advice(failure, { options, amend, isWrite }) {
  const { problem: parts } = failure;
  if (!parts) {
    const named = (flag, name) => (labelOf(name) ? `“${labelOf(name)}”` : flag);
    const told = new Error(failure.message.replace(/--([a-z]+)/g, named));
    const again = button("Try again", () => amend({}));
    return [problem(told, isWrite && failure.isUnanswered && UNCERTAIN), h("p", again)];
  }
  const { code, line, cause, cure } = parts;
  const offer = (label, values, kind = "primary") => button(label, () => amend(values), kind);
  const offers = offersFor(parts, options.kind(), offer);
  const labels = [...new Set(parts.options.map(labelOf).filter(Boolean))];
  if (!offers.length && !parts.role && labels.some((label) => label !== KIND_LABEL)) options.open();
  // A file that gives no sign of its kind is read as ratings, and may lack their columns for that.
  if (code === "columns" && !parts.seems) labels.push(KIND_LABEL);
  const place = code === "bad_option" ? `“${labels[0]}”: ` : line ? `line ${whole(line)}: ` : "";
  const controls = labels.map((label) => `“${label}”`).join(", ");
  return [
    problem(new Error(`${place}${cause}${cure && !parts.span ? `; ${cure}` : ""}.`)),
    parts.span && h("p", `The file's ratings run from ${span(...parts.span)}.`),
    parts.role && columnChooser(parts, options.query().columns, amend),
    offers.length > 0 && h("div.inline.wrapping", offers),
    h("small.quiet", "Nothing was stored. ", controls && `These controls may help: ${controls}.`),
  ];
}

function offersFor({ code, options, seems, span: ends }, kind, offer) {
  const other = seems !== kind && KINDS[seems];
  return [
    other && offer(`Read it as ${other.toLowerCase()}`, { kind: seems }),
    ends && ends[0] < ends[1] && scaleOffers(ends, offer),
    code === "no_type" && offer("Every row is a purchase", { type: typeFor("purchase") }),
    code === "no_type" && offer("Every row is a view", { type: typeFor("view") }, "plain"),
    code === "date_order" && offer("The day is first", { date_order: "dmy" }, "plain"),
    code === "date_order" && offer("The month is first", { date_order: "mdy" }, "plain"),
    options.includes("skip_bad_rows") && offer("Skip bad rows", { skip_bad_rows: true }, "plain"),
  ]
    .flat()
    .filter(Boolean);
}

function scaleOffers([lowest, highest], offer) {
  const usual = USUAL_SCALES.find(
    ([low, high]) => low <= lowest && highest <= high && highest >= LEAST_SHARE_OF_TOP * high,
  );
  const [ends, { minimum, maximum }] = [usual ?? [lowest, highest], service.scale];
  const emphasis = (isBest) => (usual && isBest ? "primary" : "plain");
  const [adopted, converted] = [
    { scale: ends, from_scale: ["", ""] },
    { scale: ["", ""], from_scale: ends },
  ];
  const conversion = `Convert from ${span(...ends)} into ${span(minimum, maximum)}`;
  return [
    !service.hasRatings && offer(`Use ${span(...ends)} as the scale`, adopted, emphasis(true)),
    offer(conversion, converted, emphasis(service.hasRatings)),
  ];
}

function columnChooser({ role, header }, given, amend) {
  const label = `Which column holds the ${role}?`;
  const others = wordsOf(given).filter((one) => ![undefined, role].includes(/(\w+)=/.exec(one)?.[1]));
  const names = header.filter(Boolean).map((name) => [name, name]);
  const choice = select(label, names);
  const use = () => amend({ columns: [...others, word(`${role}=${choice.value}`)].join(",") });
  return h("div.inline.asking", field(label, choice), button("Use this column", use, "primary"));
}
