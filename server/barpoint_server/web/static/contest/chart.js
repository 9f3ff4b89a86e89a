// A rating over time, with its interval as a band. Each version has a line of its own.

import { html } from "../base/html.js";
import { signed, when } from "../base/words.js";
import { useLayoutEffect, useRef, useState } from "../vendor/preact.js";

const HEIGHT = 240;
const [LEFT, RIGHT, TOP, BOTTOM] = [52, 16, 20, 28];
const LABELS_APART = 26;

/**
 * The steps are even, since the ladder may rest for days between two matches.
 * @param {{ history: HistoryPoint[] }} props
 */
export function RatingChart({ history }) {
  const frame = useRef(/** @type {HTMLElement | null} */ (null));
  const [width, setWidth] = useState(600);
  const [pointed, setPointed] = useState(-1);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => setWidth(contentRect.width));
    observer.observe(/** @type {Element} */ (frame.current));
    return () => observer.disconnect();
  }, []);
  const least = Math.min(...history.map((point) => Math.max(point.elo_low, point.elo - 200))) - 10;
  const most = Math.max(...history.map((point) => Math.min(point.elo_high, point.elo + 200))) + 10;
  const step = (width - LEFT - RIGHT) / history.length;
  /** @param {number} index */
  const x = (index) => LEFT + (index + 0.5) * step;
  /** @param {number} elo */
  const y = (elo) =>
    TOP +
    ((most - Math.min(Math.max(elo, least), most)) / (most - least)) * (HEIGHT - TOP - BOTTOM);
  const tick = [10, 25, 50, 100, 200, 500].find((each) => (most - least) / each <= 6) ?? 1000;
  const ticks = Array.from({ length: 7 }, (_, n) => (Math.ceil(least / tick) + n) * tick);
  const starts = history.flatMap((point, index) =>
    point.version === history[index - 1]?.version ? [] : [index],
  );
  let labelledAt = -Infinity;

  /** @type {(start: number, run: number) => Markup} */
  const version = (start, run) => {
    const points = history.slice(start, starts[run + 1]);
    /** @param {(point: HistoryPoint) => number} value */
    const line = (value) => {
      const ends = [start - 0.4, ...points.map((_, n) => start + n), start + points.length - 0.6];
      const values = [points[0], ...points, points[points.length - 1]].map(value);
      return ends.map((index, n) => `${x(index)} ${y(values[n])}`);
    };
    const band = [...line((point) => point.elo_high), ...line((point) => point.elo_low).reverse()];
    const isLabelled = x(start) - labelledAt >= LABELS_APART && x(start) < width - LABELS_APART;
    if (isLabelled) labelledAt = x(start);
    return html`<path class="band" d="M${band.join("L")}z" />
      <path class="line" d="M${line((point) => point.elo).join("L")}" />
      ${isLabelled && html`<text x=${x(start - 0.4)} y="12">v${points[0].version}</text>`}`;
  };
  /** @param {PointerEvent} event */
  const point = ({ offsetX }) =>
    setPointed(Math.min(Math.max(Math.floor((offsetX - LEFT) / step), 0), history.length - 1));
  const at = history[pointed] ? pointed : history.length - 1;
  const { version: number, elo, elo_low, elo_high, at: time } = history[at];
  return html`<figure class="panel chart">
    <div ref=${frame}>
      <svg width=${width} height=${HEIGHT} role="img" aria-label="Its rating over time" onPointerMove=${point} onPointerDown=${point}>
        ${ticks
          .filter((each) => each <= most)
          .map(
            (
              each,
            ) => html`<line class="grid" x1=${LEFT} x2=${width - RIGHT} y1=${y(each)} y2=${y(each)} />
            <text x=${LEFT - 8} y=${y(each) + 4} text-anchor="end">${signed(each)}</text>`,
          )}
        ${starts.map(version)}
        <circle cx=${x(at)} cy=${y(elo)} r="4" />
        <text x=${LEFT} y=${HEIGHT - 6}>${when(history[0].at)}</text>
        ${width > 420 && html`<text x=${width - RIGHT} y=${HEIGHT - 6} text-anchor="end">${when(history[history.length - 1].at)}</text>`}
      </svg>
    </div>
    <figcaption>
      ${when(time)}: version ${number} had ${signed(elo)} (${signed(elo_low)} to ${signed(elo_high)}), against its opponents as they are rated now.
    </figcaption>
  </figure>`;
}
