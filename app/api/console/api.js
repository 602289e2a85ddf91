// Requests to the public routes. A request is plain data, so it can be sent or shown as curl.

const ROOT = new URL("../", import.meta.url);
// Services under different prefixes of one host have different keys.
const KEY_NAME = `slopeone key ${ROOT.pathname}`;

export const key = {
  get: () => sessionStorage.getItem(KEY_NAME),
  set: (value) => sessionStorage.setItem(KEY_NAME, value),
  forget: () => sessionStorage.removeItem(KEY_NAME),
};

export class Failure extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** `request("GET", ["items", id], {query, body})`. A query value may be a list, or undefined. */
export function request(method, steps, { query = {}, body, file } = {}) {
  const pairs = Object.entries(query).flatMap(([name, given]) =>
    [given ?? []].flat().map((value) => `${name}=${encode(value)}`),
  );
  const url = ROOT + steps.map(encode).join("/") + (pairs.length ? `?${pairs.join("&")}` : "");
  return { method, steps, url, body, file };
}

export const get = (steps, query) => request("GET", steps, { query });

export async function send({ method, steps, url, body }) {
  // Browsers resolve these two however they are encoded, and would call another route.
  if (steps.includes(".") || steps.includes("..")) {
    throw new Failure(0, "a browser cannot ask for an id that is only one or two dots");
  }
  const headers = { ...keyHeader(), ...(body && { "Content-Type": "application/json" }) };
  const options = { method, headers, body: body && JSON.stringify(body), cache: "no-store" };
  const answer = await fetch(url, options).catch(() => {
    throw new Failure(0, "the service does not answer; check that it is running");
  });
  return read(answer.status, await answer.text());
}

/** As `send`, for a file. `fetch` cannot tell how much of a body has gone. */
export async function upload({ method, url, file }, onProgress) {
  const call = new XMLHttpRequest();
  call.open(method, url);
  for (const header of Object.entries(keyHeader())) call.setRequestHeader(...header);
  call.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
  await new Promise((resolve, reject) => {
    call.onload = resolve;
    // A file that was changed after it was chosen fails this way too.
    call.onerror = () =>
      reject(new Failure(0, "the upload broke off; check the service, and choose the file again"));
    call.send(file);
  });
  return read(call.status, call.responseText);
}

/** Leaves nothing that a shell would read either. */
function encode(text) {
  const percent = (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(text).replace(/[!'()*]/g, percent);
}

function keyHeader() {
  if (key.get() === null) return {};
  // A header holds bytes, not text.
  return { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(key.get()))}` };
}

function read(status, text) {
  let answer;
  try {
    answer = JSON.parse(text);
  } catch {
    throw new Failure(status, `something in front of the service answered with status ${status}`);
  }
  if (status === 200) return answer;
  if (status === 401) dispatchEvent(new Event("unauthorized"));
  const { detail } = answer;
  const described = (problem) => `${problem.loc.slice(1).join(".")}: ${problem.msg}`;
  throw new Failure(status, Array.isArray(detail) ? detail.map(described).join("; ") : detail);
}
