// The parts that many views have.

import { useEffect, useState } from "../vendor/preact.js";
import { html } from "./html.js";
import { OPEN_END, ruleOptions, sentence, signed } from "./words.js";

/** @param {string | undefined} title */
export function useTitle(title) {
  useEffect(() => {
    document.title = title ? `${title} · Barpoint` : "Barpoint";
  }, [title]);
}

/**
 * It draws its component again this often; never, with 0.
 * @param {number} ms
 */
export function useTicks(ms) {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = ms ? setInterval(() => setTicks((count) => count + 1), ms) : undefined;
    return () => clearInterval(timer);
  }, [ms]);
}

/**
 * Isolated, so that a name's own text direction cannot reorder what is around it.
 * @param {string} text
 */
export const name = (text) => html`<bdi>${text}</bdi>`;

/**
 * @param {Markup[]} items
 * @param {string} [between]
 */
export const joined = (items, between = ", ") =>
  items.map((item, index) => [index > 0 && between, item]);

/** @param {number} seat */
export const seatMark = (seat) =>
  html`<span class="mark seat-${seat}" role="img" aria-label="seat ${seat}" />`;

/** @param {Markup} content */
export const figure = (content) => html`<td class="figure">${content}</td>`;

/**
 * The heading of a column that a phone leaves out.
 * @type {(text: string, title?: string) => Markup}
 */
export const minor = (text, title) =>
  html`<th scope="col" class="figure minor" title=${title}>${text}</th>`;

/**
 * @param {Markup} text
 * @param {string} [kind] good, bad, or neither
 */
export const badge = (text, kind = "") => html` <span class="badge ${kind}">${text}</span>`;

/** @param {{ title: Markup, children: Markup, class?: string }} props */
export function Section({ title, children, class: kind }) {
  return html`<section class=${kind}><h2>${title}</h2>${children}</section>`;
}

/**
 * A heading that starts with # is that of a column of figures.
 * @param {{ label: string, headings: Markup[], class?: string, children: Markup }} props
 */
export function Table({ label, headings, class: kind, children }) {
  /** @param {Markup} heading */
  const cell = (heading) => {
    if (typeof heading !== "string") return heading;
    if (!heading.startsWith("#")) return html`<th scope="col">${heading}</th>`;
    return html`<th scope="col" class="figure">${heading.slice(1) || "#"}</th>`;
  };
  return html`<div class="scroll" tabindex="0" role="group" aria-label=${label}>
    <table class=${kind}>
      <thead><tr>${headings.map(cell)}</tr></thead>
      <tbody>${children}</tbody>
    </table>
  </div>`;
}

/** @param {{ what: Markup, command?: string, children?: Markup }} props */
export function Empty({ what, command, children }) {
  return html`<div class="empty">
    <strong>${what}</strong>
    ${children && html`<p>${children}</p>`}
    ${command && html`<code>${command}</code>`}
  </div>`;
}

/**
 * What stands in for a document that has not come.
 * @param {{ error?: Error }} props
 */
export function Missing({ error }) {
  if (!error) return html`<p class="loading" role="status">Loading…</p>`;
  return html`<${Empty} what=${sentence(error.message)}><a href="#/">To the front page</a><//>`;
}

/** @param {{ game: Game, open?: boolean }} props */
export function Guide({ game, open }) {
  const options = ruleOptions(game.options);
  return html`<details class="guide panel" open=${open}>
    <summary>How ${game.title} is played</summary>
    ${game.guide.map((paragraph) => html`<p>${paragraph}</p>`)}
    ${options.length > 0 && html`<p class="muted">Rule options: ${options.join(", ")}.</p>`}
  </details>`;
}

/**
 * Both ends are given where they are not equally far.
 * @param {Rated | undefined} rated
 */
export function rating(rated) {
  const { elo = null, elo_low: low = null, elo_high: high = null } = rated ?? {};
  if (elo === null || low === null || high === null) return "–";
  const even = Math.abs(high + low - 2 * elo) < 0.5 && Math.abs(high) !== OPEN_END;
  const margin = even ? ` ±${Math.round(high - elo)}` : ` (${signed(low)} to ${signed(high)})`;
  return [signed(elo), high > low && html`<small class="margin">${margin}</small>`];
}

/**
 * What draws each of these intervals, all on one scale. An arrow marks an end with no bound.
 * @param {Rated[]} all
 * @returns {(rated: Rated) => Markup}
 */
export function intervals(all) {
  const ends = all.flatMap((each) => [each.elo, each.elo_low, each.elo_high].map(Number));
  const bounded = ends.filter((end) => Math.abs(end) !== OPEN_END);
  const [least, most] = [Math.min(-25, ...bounded), Math.max(25, ...bounded)];
  /** @param {number} value */
  const x = (value) => `${Math.min(Math.max(8 + (84 * (value - least)) / (most - least), 4), 96)}%`;
  /** @param {number} value */
  const end = (value) => {
    const tip = Math.abs(value) === OPEN_END ? -4 * Math.sign(value) : 0;
    return html`<svg x=${x(value)}><path class="range" d="M${tip} 5L0 9L${tip} 13" /></svg>`;
  };
  return ({ elo, elo_low: low, elo_high: high }) =>
    elo !== null &&
    low !== null &&
    high !== null &&
    html`<svg class="interval" role="img" aria-label="from ${signed(low)} to ${signed(high)}">
      <line class="axis" x1=${x(0)} x2=${x(0)} y2="18" />
      <line class="range" x1=${x(low)} x2=${x(high)} y1="9" y2="9" />
      ${end(low)}${end(high)}
      <circle cx=${x(elo)} cy="9" r="3.5" />
    </svg>`;
}
