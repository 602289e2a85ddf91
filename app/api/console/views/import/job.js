// One file's way: a dry run for its preview, again after any change of options, and its import.

import { request, upload } from "../../api.js";
import { fill, h, icon } from "../../dom.js";
import { bytes } from "../../format.js";
import { button, card } from "../../parts/page.js";
import { lookAgain, service } from "../../service.js";
import { retryLater } from "../../status.js";
import { advice } from "./advice.js";
import { importOptions } from "./options.js";
import { uploadShowing } from "./progress.js";
import { outcome, preview } from "./report.js";

// Enough for a header, which tells the kind before the whole of a large file is sent as another.
const HEAD_BYTES = 2 ** 16;

// The service takes one file at a time, and its progress does not say which.
let queue = Promise.resolve();

export function importJob(file, onChange) {
  const options = importOptions(() => look());
  const body = h("div.stack", { "aria-live": "polite", tabindex: -1 });
  const call = (dry_run) =>
    request("POST", ["imports"], { query: { ...options.query(), dry_run }, file });
  const job = { isReady: false, isRemoved: false, request: () => call() };
  let [newest, scaleSeen] = [0, null];

  const show = (content, isReady = false) => {
    if (body.contains(document.activeElement)) body.focus({ preventScroll: true });
    fill(body, content);
    job.isReady = isReady;
    onChange();
  };
  /** `work` gives what to show, unless a later step has been asked for by then. */
  const inTurn = (work, isWrite) => {
    const turn = ++newest;
    const showIfNewest = (...given) => turn === newest && show(...given);
    show(h("p.quiet", "Waiting for its turn…"));
    lock(isWrite);
    queue = queue.then(async () => {
      try {
        if (turn === newest) await work(showIfNewest);
      } catch (failure) {
        if (turn !== newest) return;
        lock(false);
        show(advice(failure, { options, amend, isWrite }));
        if (!isWrite) retryLater(failure, () => turn === newest && look());
      }
    });
  };
  const lock = (isLocked) => (options.element.disabled = remove.disabled = isLocked);
  const amend = (values) => {
    options.set(values);
    look();
  };
  const scaleNow = async () => {
    await lookAgain();
    return JSON.stringify(service.scale);
  };

  /** Takes the kind that a refused file seems to be, and says whether that is a change. */
  const followHint = (failure) => {
    const seems = failure.problem?.seems;
    if (options.isKindChosen || !seems || seems === options.kind()) return false;
    options.set({ kind: seems });
    return true;
  };
  let head = file.size > HEAD_BYTES && file.slice(0, HEAD_BYTES);
  const dryRun = async (showing) => {
    // Anything else that is wrong with the head may come of cutting it off.
    if (head) await upload({ ...call(true), file: head }, () => {}).catch(followHint);
    head = null;
    try {
      return await uploadShowing(call(true), showing);
    } catch (failure) {
      if (!followHint(failure)) throw failure;
      return uploadShowing(call(true), showing);
    }
  };
  const look = () =>
    inTurn(async (showing) => {
      scaleSeen = await scaleNow();
      const result = await dryRun(showing);
      const proceed = h("p", button("Import", job.store, "primary"));
      showing([preview(result, options.query(), amend), proceed], true);
    }, false);
  job.store = () =>
    inTurn(async (showing) => {
      // Another file has changed the scale, so the preview no longer holds.
      if ((await scaleNow()) !== scaleSeen && options.kind() === "ratings") return look();
      showing(outcome(await uploadShowing(call(), showing)));
      [options.element.hidden, remove.disabled] = [true, false];
    }, true);

  const onclick = () => {
    [newest, job.isRemoved] = [newest + 1, true];
    job.card.remove();
    onChange();
  };
  const remove = h("button.remove", { "aria-label": "Put away", onclick }, icon("close"));
  job.card = card(file.name, h("div.inline", bytes(file.size), remove), options.element, body);
  look();
  return job;
}
