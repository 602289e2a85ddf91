// How far an import is: this page's own, or one that began before a reload or somewhere else.

import { get, send, upload } from "../../api.js";
import { fill, h } from "../../dom.js";
import { counted } from "../../format.js";
import { card } from "../../parts/page.js";
import { repeat } from "../../status.js";

const OWN_POLL_MS = 300;
const OTHER_POLL_MS = 1_000;
// Holds a file's name while it is being stored, so that a reload finds it.
const UNDER_WAY = `slopeone import ${location.pathname}`;
const CHECK = "To check, drop the file again: its preview counts the rows that are stored already.";

let interrupted = sessionStorage.getItem(UNDER_WAY);
sessionStorage.removeItem(UNDER_WAY);
// Odd while this page uploads. An answer from across a change may be about its own file.
let phase = 0;

// If the service is away, the banner says so.
const stats = (query) => send(get(["stats"], query)).catch(() => null);

function meter() {
  const [stage, bar] = [h("p.quiet"), h("progress", { "aria-label": "Progress" })];
  const set = (text, share) => {
    if (stage.textContent !== text) fill(stage, text);
    bar.value = share;
  };
  return { content: [bar, stage], set };
}

export async function uploadShowing(call, show) {
  const isDry = new URL(call.url).searchParams.has("dry_run");
  const [{ content, set }, watching] = [meter(), new AbortController()];
  set("Uploading…", 0);
  show(content);
  repeat(OWN_POLL_MS, watching.signal, async () => {
    const share = (await stats())?.worker.import_progress;
    if (share) set(isDry ? "Reading it for the preview…" : "Checking and storing…", share);
  });
  if (!isDry) sessionStorage.setItem(UNDER_WAY, call.file.name);
  phase++;
  try {
    return await upload(call, (share) => set("Uploading…", share));
  } finally {
    phase++;
    watching.abort();
    // A reload breaks the upload off too, and then no timer runs any more.
    const ended = phase;
    setTimeout(() => phase === ended && sessionStorage.removeItem(UNDER_WAY), OTHER_POLL_MS);
  }
}

export async function otherImport(signal) {
  const [element, { content, set }] = [h("div"), meter()];
  const name = interrupted;
  interrupted = null;
  const tell = (...told) => fill(element, card(name ?? "Another import", null, told));
  if (name) tell(h("p", `The page was reloaded during this import. ${CHECK}`));
  const update = async () => {
    const before = phase;
    const now = phase % 2 === 0 && (await stats());
    if (!now || phase !== before) return;
    const [share, isShown] = [now.worker.import_progress, element.contains(content[0])];
    if (share !== null) {
      set("The service is working on it…", share);
      if (!isShown) tell(content);
    } else if (isShown) {
      // A position beyond any makes the service apply what is stored before it counts.
      const applied = await stats({ min_position: Number.MAX_SAFE_INTEGER });
      if (!applied) return;
      const totals = ["rating", "event", "item"].map((noun) => counted(applied[`${noun}s`], noun));
      const ended = `It has ended, and the service holds ${totals.join(", ")}.`;
      tell(h("p", ended), name && h("small.quiet", `Its summary was lost in the reload. ${CHECK}`));
    }
  };
  await update();
  repeat(OTHER_POLL_MS, signal, update);
  return element;
}
