// Requests to the public routes. A request is plain data, so it can be sent or shown as curl.

const ROOT = new URL("../", import.meta.url);
// Services under different prefixes of one host have different keys.
const KEY_NAME = `slopeone key ${ROOT.pathname}`;
// The banner tells of a silent service far sooner. This only ends a request that was lost.
const PATIENCE_MS = 60_000;
const NO_ANSWER = 0;
const PROXY_ALONE = [502, 503, 504];

export const key = {
  get: () => sessionStorage.getItem(KEY_NAME),
  set: (value) => sessionStorage.setItem(KEY_NAME, value),
  forget: () => sessionStorage.removeItem(KEY_NAME),
};

/** `detail` and `problem` are as in the service's errors. */
export class Failure extends Error {
  constructor(status, detail, problem) {
    const described = ({ loc, msg }) => [loc.slice(1).join("."), msg].filter(Boolean).join(": ");
    const fields = Array.isArray(detail) ? detail : [];
    super(fields.map(described).join("; ") || detail);
    Object.assign(this, { status, fields, problem });
    this.isUnanswered = status === NO_ANSWER;
    this.isPassing = this.isUnanswered || status === 503;
  }
}

/**
 * `request("GET", ["items", id], {query, body})`. A query value may be a list, or undefined.
 * With a `tag`, a PUT is refused unless the stored record still has it.
 */
export function request(method, steps, { query = {}, body, file, tag } = {}) {
  const pairs = Object.entries(query).flatMap(([name, given]) =>
    [given ?? []].flat().map((value) => `${name}=${encode(value)}`),
  );
  const url = ROOT + steps.map(encode).join("/") + (pairs.length ? `?${pairs.join("&")}` : "");
  return { method, steps, url, body, file, tag };
}

export const get = (steps, query) => request("GET", steps, { query });

export const send = async (call, patience) => (await exchange(call, patience)).value;

/** As `send`, but gives the answer as `value`, beside its `tag`. */
export async function exchange({ method, steps, url, body, tag }, patience = PATIENCE_MS) {
  // Browsers resolve these two however they are encoded, and would call another route.
  if (steps.includes(".") || steps.includes("..")) {
    throw new Failure(400, "a browser cannot ask for an id that is only one or two dots");
  }
  const sentKey = key.get();
  const headers = {
    ...keyHeader(sentKey),
    ...(body && { "Content-Type": "application/json" }),
    ...(tag && { "If-Match": tag }),
    // No visitor sees these lists, so they must not lower a click rate.
    "X-Slopeone-Preview": "true",
  };
  const options = { method, headers, body: body && JSON.stringify(body), cache: "no-store" };
  let answer, text;
  try {
    answer = await fetch(url, { ...options, signal: AbortSignal.timeout(patience) });
    text = await answer.text();
  } catch {
    throw unanswered();
  }
  // A proxy that compresses an answer marks its tag as weak.
  const given = answer.headers.get("ETag")?.replace("W/", "");
  return { value: read(answer.status, text, sentKey), tag: given };
}

/** As `send`, for a file. `fetch` cannot tell how much of a body has gone. */
export async function upload({ method, url, file }, onProgress) {
  // Sending a file that has changed fails just as a service that is away does.
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Failure(400, "the file has changed or cannot be read; choose it again");
    });
  const [call, sentKey] = [new XMLHttpRequest(), key.get()];
  call.open(method, url);
  for (const header of Object.entries(keyHeader(sentKey))) call.setRequestHeader(...header);
  call.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
  await new Promise((resolve, reject) => {
    call.onload = resolve;
    call.onerror = () => reject(unanswered());
    call.send(file);
  });
  return read(call.status, call.responseText, sentKey);
}

const unanswered = () => new Failure(NO_ANSWER, "the service does not answer");

/** Leaves nothing that a shell would read either. */
function encode(text) {
  const percent = (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(text).replace(/[!'()*]/g, percent);
}

function keyHeader(value) {
  if (value === null) return {};
  // A header holds bytes, not text.
  return { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(value))}` };
}

function read(status, text, sentKey) {
  let answer;
  try {
    answer = JSON.parse(text);
  } catch {
    if (PROXY_ALONE.includes(status)) throw unanswered();
    throw new Failure(status, `something in front of the service answered with status ${status}`);
  }
  if (status === 200) return answer;
  // Of several requests that are refused together, only the first has the present key.
  if (status === 401 && sentKey === key.get()) dispatchEvent(new Event("unauthorized"));
  throw new Failure(status, answer.detail, answer.problem);
}
