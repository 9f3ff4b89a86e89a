// Talking to the server. A read waits out a restart, and stops when its signal does.

const RETRY_MS = 1000;
const LOST = "the connection was lost, so this may not have arrived: check, and try again";

export const isPublished = "published" in document.documentElement.dataset;

/** It sends "connection" with whether there is one, and "session" when that may have changed. */
export const news = new EventTarget();

export class ApiError extends Error {
  /**
   * @param {number} status 0 if the server did not answer
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {Record<string, unknown>} parameters */
export function query(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  const pairs = given.map(([key, value]) => [key, String(value)]);
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

/**
 * It never ends once the signal has.
 * @param {number} ms
 * @param {AbortSignal} signal
 */
export function sleep(ms, signal) {
  return new Promise((resolve) => setTimeout(() => signal.aborted || resolve(null), ms));
}

export function sessionChanged() {
  news.dispatchEvent(new Event("session"));
}

/** @param {boolean} detail */
function showConnected(detail) {
  news.dispatchEvent(new CustomEvent("connection", { detail }));
}

/**
 * @param {number} status
 * @param {any} body null if it is not JSON, as a proxy's is not
 */
export function resultOf(status, body) {
  if (status === 200 && body) return body;
  if (status === 401) sessionChanged();
  if (body?.error) throw new ApiError(status, body.error);
  if (status === 413)
    throw new ApiError(status, "a proxy before the server refused it as too large");
  throw new ApiError(0, LOST);
}

/**
 * One try. With `fields` it is a write.
 * @param {string} path
 * @param {object} [fields]
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function send(path, fields, signal) {
  const body = fields && { method: "POST", body: JSON.stringify(fields) };
  const response = await fetch(`api/${path}`, { signal, ...body }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  signal?.throwIfAborted();
  return resultOf(response?.status ?? 0, answer);
}

/**
 * As many tries as it takes. With `fields` it is a call that changes nothing.
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {object} [fields]
 * @returns {Promise<any>}
 */
export async function get(path, signal, fields) {
  if (isPublished) return (await import("./published.js")).read(path);
  for (;;) {
    try {
      const answer = await send(path, fields, signal);
      showConnected(true);
      return answer;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const isPassing = error.status === 0 || error.status === 503;
      showConnected(!isPassing);
      if (!isPassing) throw error;
      await sleep(RETRY_MS, signal);
    }
  }
}

/**
 * A hidden tab lets go, since a browser allows only six connections to one server.
 * @param {() => string} path called for each connection, so that a stream can resume
 * @param {Record<string, (data: any) => void>} handlers by the kind of message
 * @param {AbortSignal} signal
 */
export function listen(path, handlers, signal) {
  /** @type {EventSource | undefined} */
  let source;
  const open = () => {
    source?.close();
    if (signal.aborted || document.hidden || isPublished) return;
    source = new EventSource(`api/${path()}`);
    source.onopen = () => showConnected(true);
    source.onerror = async () => {
      source?.close();
      showConnected(false);
      await sleep(RETRY_MS, signal);
      await get("index", signal).then(open, () => {}); // which tells if the session has ended
    };
    for (const [kind, handle] of Object.entries(handlers)) {
      source.addEventListener(kind, ({ data }) => handle(JSON.parse(data)));
    }
  };
  document.addEventListener("visibilitychange", open, { signal });
  signal.addEventListener("abort", () => source?.close());
  open();
}
