// Numbers, times and names as people read them.

const COMPACT = { notation: "compact", maximumSignificantDigits: 3 };
const minus = (text) => text.replace("-", "−");

export const whole = (number) => number.toLocaleString("en");
export const compact = (number) => number.toLocaleString("en", COMPACT);
export const plain = (number) => minus(String(Number(number.toFixed(3))));
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const nameOf = (item) => item.title ?? item.item_id;

export function fixed(number, digits, signDisplay = "negative") {
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay };
  return minus(number.toLocaleString("en", options));
}

export const percent = (share, sign) => `${fixed(100 * share, 1, sign)}%`;
export const span = (low, high) => `${plain(low)} to ${plain(high)}`;

/** An attribute, a cell of a file, or any other JSON. */
export function valueText(value) {
  if (Array.isArray(value)) return value.map(valueText).join(", ");
  if (!(value instanceof Object)) return String(value ?? "");
  const pair = ([name, one]) => `${name}: ${valueText(one)}`;
  return Object.entries(value).map(pair).join(" · ");
}

export function day(time) {
  return new Date(time).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
}

export function moment(time) {
  const style = { dateStyle: "medium", timeStyle: "short", timeZone: "UTC" };
  return `${new Date(time).toLocaleString("en-GB", style)} UTC`;
}

export function ago(time) {
  const minutes = Math.floor((Date.now() - new Date(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 120) return `${counted(minutes, "minute")} ago`;
  return minutes < 2_880 ? `${Math.floor(minutes / 60)} hours ago` : day(time);
}

export function bytes(size) {
  return size < 2 ** 20 ? `${Math.ceil(size / 2 ** 10)} KiB` : `${fixed(size / 2 ** 20, 1)} MiB`;
}

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function algorithmName(name) {
  return capitalised(name.replace("slope_one", "Slope One").replaceAll("_", " "));
}
