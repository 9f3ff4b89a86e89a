// A figure with a match's events from left to right. A click on it goes to that event.

import { html } from "../base/html.js";

/** @type {(seq: number, length: number) => number} */
export const xOf = (seq, length) => (1000 * seq) / (length + 1);

/**
 * What it holds is drawn from 0 to 1000 across, and from -50 to 50 down.
 * @param {object} props
 * @param {string} props.class
 * @param {string} props.label
 * @param {Markup} props.title
 * @param {Markup} props.figure
 * @param {number} props.length
 * @param {number} props.seq
 * @param {(seq: number) => void} props.pick
 * @param {Markup} [props.children]
 */
export function Plot({ class: kind, label, title, figure, length, seq, pick, children }) {
  /** @param {MouseEvent} event */
  const click = ({ clientX, currentTarget }) => {
    const { left, width } = /** @type {Element} */ (currentTarget).getBoundingClientRect();
    pick(Math.round(((clientX - left) / width) * (length + 1)));
  };
  const x = xOf(seq, length);
  return html`<figure class="plot ${kind}">
    <figcaption><span>${title}</span><span>${figure}</span></figcaption>
    <svg viewBox="0 -50 1000 100" preserveAspectRatio="none" role="img" aria-label=${label} onClick=${click}>
      ${children}
      <line class="axis" x2="1000" />
      <line class="cursor" x1=${x} x2=${x} y1="-50" y2="50" />
    </svg>
  </figure>`;
}
