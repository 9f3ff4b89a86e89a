// Talking to the server. Both calls wait out a restart, and stop when their signal does.

const RETRY_MS = 1000;

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function query(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export function sleep(ms, signal) {
  return new Promise((resolve) => setTimeout(() => signal.aborted || resolve(), ms));
}

function showConnected(connected) {
  document.getElementById("connection").textContent = connected ? "" : "Reconnecting…";
}

export async function get(path, signal) {
  for (;;) {
    const response = await fetch(`api/${path}`, { signal }).catch(() => null);
    const body = await response?.json().catch(() => null);
    signal.throwIfAborted();
    const answered = Boolean(body) && response.status !== 503;
    showConnected(answered);
    if (answered && response.ok) return body;
    if (answered) throw new ApiError(response.status, body.error);
    await sleep(RETRY_MS, signal);
  }
}

// `path` is called for each connection, so that a stream can resume from where it was.
// A hidden tab lets go, since a browser allows only six connections to one server.
export function listen(path, handlers, signal) {
  let source;
  const open = () => {
    source?.close();
    if (signal.aborted || document.hidden) return;
    source = new EventSource(`api/${path()}`);
    source.onopen = () => showConnected(true);
    source.onerror = async () => {
      source.close();
      showConnected(false);
      await sleep(RETRY_MS, signal);
      await get("index", signal); // asks for a token if that is what was wrong
      open();
    };
    for (const [kind, handle] of Object.entries(handlers)) {
      source.addEventListener(kind, ({ data }) => handle(JSON.parse(data)));
    }
  };
  document.addEventListener("visibilitychange", open, { signal });
  signal.addEventListener("abort", () => source?.close());
  open();
}

// Passes on a running match's new entries and turns. Resolves when it has ended.
export function follow(matchId, stage, onEntries, signal) {
  return new Promise((resolve) => {
    const over = new AbortController();
    const handlers = {
      entries: onEntries,
      turn: (turn) => stage.setTurn(turn),
      end: () => over.abort(),
    };
    over.signal.onabort = resolve;
    listen(
      () => `matches/${matchId}/events?after=${stage.entries.length}`,
      handlers,
      AbortSignal.any([signal, over.signal]),
    );
  });
}
