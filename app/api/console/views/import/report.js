// What a dry run or an import found.

import { address, h } from "../../dom.js";
import { capitalised, counted, valueText, whole } from "../../format.js";
import { button, figures, table } from "../../parts/page.js";
import { KINDS } from "./options.js";
import { keeping, wordsOf } from "./words.js";

const LONGEST_CELL = 80;

/** `query` is what was asked, and `amend` changes that. */
export function preview(result, query, amend) {
  const { kind, seems, rows, header, columns } = result.preview;
  const names = [...new Set(rows.flatMap(Object.keys))].filter((name) =>
    rows.some((row) => valueText(row[name])),
  );
  const cells = (row) => names.map((name) => h("bdi", shortened(valueText(row[name]))));
  const scroller = { tabindex: 0, role: "group", "aria-label": "First rows" };
  const used = Object.values(columns);
  const spare = kind === "items" ? header.filter((name) => name && !used.includes(name)) : [];
  const keep = (label, kept) => {
    const attributes = [...wordsOf(query.attributes), ...kept.map(keeping)].join(",");
    return button(label, () => amend({ attributes }), "small");
  };
  return [
    seems &&
      seems !== kind &&
      h("p.warning", `Its columns look like those of ${KINDS[seems].toLowerCase()}.`),
    rows.length > 0 && h("div.sample", scroller, table(names, rows.map(cells))),
    spare.length > 0 &&
      h(
        "div.inline.wrapping",
        h("small.quiet", "Keep as an attribute:"),
        spare.map((name) => keep(h("bdi", name), [name])),
        spare.length > 1 && keep("All of these", spare),
      ),
    counts(result, "To store"),
    result.sync && h("p.warning", `It would hide ${synced(result.sync)}.`),
  ];
}

export function outcome(result) {
  const { stored, sync } = result;
  return [
    h(
      "p.success",
      stored ? `Imported ${counted(stored, "row")}. ` : "No row was new. ",
      sync && `It hid ${synced(sync)}. `,
      h("a", { href: address("try") }, "Try it"),
    ),
    counts(result, "Stored"),
  ];
}

const synced = ({ hidden, shown }) =>
  `${counted(hidden, "item")}, with ${whole(shown)} shown again`;

const shortened = (text) =>
  text.length > LONGEST_CELL ? `${[...text].slice(0, LONGEST_CELL).join("")}…` : text;

function counts(result, storedLabel) {
  const { read, stored, unchanged, repeated, stale, skipped, erased, bad_rows: bad } = result;
  const pairs = Object.entries({
    Read: read,
    [storedLabel]: stored,
    Unchanged: unchanged,
    Repeated: repeated,
    Stale: stale,
    Skipped: skipped,
  });
  const line = ({ line, cause }) => h("li", h("strong", `Line ${whole(line)}`), capitalised(cause));
  return [
    h("small.quiet", result.reading),
    figures(Object.fromEntries(pairs.map(([label, count]) => [label, whole(count)]))),
    erased > 0 && h("small.quiet", `Of the stale rows, ${whole(erased)} are of erased users.`),
    skipped > 0 && h("ul.rows.bad-lines", { "aria-label": "Bad lines" }, bad.map(line)),
    skipped > bad.length && h("small.quiet", `And ${whole(skipped - bad.length)} more.`),
  ];
}
