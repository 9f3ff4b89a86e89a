// Numbers and times as text.

/** The end of a rating's interval where the results set it no bound. */
export const OPEN_END = 2000;

/** @type {Record<string, string>} */
export const ENDING_LABELS = { no_show: "no-show", max_decisions: "limit on decisions" };

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.floor(ms / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  const plural = noun.endsWith("ch") ? `${noun}es` : `${noun}s`;
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}

/** @param {number | undefined} most */
export const decisionLimit = (most) => most && `at most ${counted(most, "decision")} a game`;

/** @param {number} points */
export const matchLength = (points) => (points ? `to ${counted(points, "point")}` : "one game");

/** @param {Record<string, string>} options */
export const ruleOptions = (options) => Object.entries(options).map((pair) => pair.join("="));

/** @param {unknown[]} parts those that are not empty */
export const dotted = (parts) => parts.filter(Boolean).join(" · ");

/** @param {number} value */
export const score = (value) => String(value).replace(/(\b0)?\.5$/, "½");

/**
 * @param {number} value
 * @param {number} [digits]
 */
export function signed(value, digits = 0) {
  const amount = Math.abs(value) === OPEN_END ? "∞" : Math.abs(value).toFixed(digits);
  return Number(amount) === 0 ? amount : `${value < 0 ? "−" : "+"}${amount}`;
}

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["bytes", "KiB", "MiB", "GiB"][power]}`;
}

/** @param {string} text */
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const SHORT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const IN_FULL = new Intl.DateTimeFormat(undefined, {
  ...{ weekday: "long", day: "numeric", month: "long", year: "numeric" },
  ...{ hour: "numeric", minute: "2-digit", timeZoneName: "short" },
});

/** @param {string} time */
export const when = (time) => SHORT.format(new Date(time));

/**
 * With the reader's zone named.
 * @param {string} time
 */
export const whenInFull = (time) => IN_FULL.format(new Date(time));

/** @param {string} time */
export function fromNow(time) {
  const minutes = (Date.parse(time) - Date.now()) / 60_000;
  const words = new Intl.RelativeTimeFormat("en");
  if (Math.abs(minutes) >= 2880) return words.format(Math.trunc(minutes / 1440), "day");
  if (Math.abs(minutes) >= 120) return words.format(Math.trunc(minutes / 60), "hour");
  if (Math.abs(minutes) >= 1) return words.format(Math.trunc(minutes), "minute");
  return minutes > 0 ? "in under a minute" : "just now";
}
