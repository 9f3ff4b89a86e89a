// Back returns to where the reader was. The browser cannot do that, since a view fills late.

const PATIENCE_MS = 3000;

/** @type {Map<number, number[][]>} */
const places = new Map();
let shown = 0;
let restoring = new AbortController();

const scrollers = () => [document.documentElement, ...document.querySelectorAll("main .scroll")];

/** Call when the address has changed, while the old view is still there. */
export function leaveAndRestore() {
  const now = scrollers().map((box) => [box.scrollLeft, box.scrollTop]);
  places.set(shown, now);
  restoring.abort();
  restoring = new AbortController();
  if (!history.state?.entry) history.replaceState({ entry: Math.random() }, "");
  shown = history.state.entry;
  scrollTo(0, 0);
  const wanted = places.get(shown);
  if (wanted)
    restore(wanted, AbortSignal.any([restoring.signal, AbortSignal.timeout(PATIENCE_MS)]));
}

/**
 * @param {number[][]} wanted
 * @param {AbortSignal} signal
 */
function restore(wanted, signal) {
  for (const kind of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(kind, () => restoring.abort(), { signal, passive: true });
  }
  const step = () => {
    if (signal.aborted) return;
    const boxes = scrollers();
    const reached = wanted.map(([left, top], index) => {
      const box = boxes[index];
      box?.scrollTo(left, top);
      return box && Math.abs(box.scrollLeft - left) + Math.abs(box.scrollTop - top) < 2;
    });
    if (!reached.every(Boolean)) requestAnimationFrame(step);
  };
  requestAnimationFrame(step);
}

history.scrollRestoration = "manual";
