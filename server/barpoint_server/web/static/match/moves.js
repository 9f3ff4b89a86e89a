// The list of a match's events.

import { html } from "../base/html.js";
import { name, seatMark } from "../base/parts.js";
import { duration } from "../base/words.js";
import { useLayoutEffect, useMemo, useRef } from "../vendor/preact.js";
import { mark } from "./analysis.js";
import { startOf } from "./playback.js";

/** @typedef {Map<number, string>} Prints what a team's own bot printed, by the event's seq */

/**
 * @param {object} props
 * @param {WholeMatch} props.match
 * @param {number} props.seq the selected event
 * @param {number} props.through the last event to show
 * @param {Prints} [props.prints]
 * @param {Map<number, Finding>} [props.findings] by seq
 * @param {(seq: number) => void} [props.pick]
 */
export function MoveList({ match, seq, through, prints, findings, pick }) {
  const list = useRef(/** @type {HTMLElement | null} */ (null));
  // A row that is the same node again is not compared, which keeps a long match quick.
  const rows = useMemo(() => new WeakMap(), [prints, findings, match.unanswered]);
  /** @param {Entry} entry */
  const kept = (entry) => {
    const made = (/** @type {boolean} */ selected) =>
      row(match, entry, prints, findings?.get(entry.event.seq), selected);
    if (entry.event.seq === seq) return made(true);
    return rows.get(entry) ?? rows.set(entry, made(false)).get(entry);
  };
  // It scrolls the list and never the page, and new events leave the reader's place alone.
  useLayoutEffect(() => {
    const box = /** @type {HTMLElement} */ (list.current);
    const { offsetTop, offsetHeight } = /** @type {HTMLElement} */ (box.children[seq - 1]);
    box.scrollTop = offsetTop - Math.max(0, box.clientHeight - offsetHeight) / 2;
  }, [seq, prints]);
  /** @param {MouseEvent} event */
  const click = ({ target }) => {
    const clicked = /** @type {Element} */ (target).closest("li");
    if (clicked && !getSelection()?.toString()) pick?.(Number(clicked.dataset.seq));
  };
  return html`<ol class="moves" ref=${list} tabindex="0" aria-label="Events" onClick=${click}>
    ${match.entries.slice(0, through).map(kept)}
  </ol>`;
}

/** @type {(match: WholeMatch, entry: Entry, prints: Prints | undefined, finding: Finding | undefined, selected: boolean) => Markup} */
const row = (match, { event, text, remark }, prints, finding, selected) => {
  const kind = Object.keys(event).find((key) => !["match_id", "seq", "at"].includes(key));
  const { rolled, acted, passed, refused, presence, seq } = event;
  const isRestart = presence?.change === "PRESENCE_CHANGE_RESTARTED";
  const silence = match.unanswered?.seq === seq ? match.unanswered : undefined;
  const seat = isRestart
    ? undefined
    : (rolled ?? acted ?? passed ?? refused ?? presence ?? silence)?.seat;
  const printed = prints?.get(seq);
  return html`<li key=${seq} class=${kind} data-seq=${seq} aria-current=${selected ? "step" : undefined}>
    <span class="seq">${seq}</span>
    ${seat === undefined ? html`<span />` : seatMark(seat)}
    <span>
      ${
        silence &&
        html`<span class="unanswered">
        ${name(startOf(match).bots[silence.seat])}: no answer (${duration(silence.thinking_ms)})
      </span>`
      }
      ${text}${mark(finding)}
      ${remark && html`<em>${remark}</em>`}
      ${acted?.comment && html`<q dir="auto">${acted.comment}</q>`}
      ${printed && html`<samp class="printed">${printed}</samp>`}
    </span>
  </li>`;
};
