// What a judge makes of a match: the chances through it, and each error and lucky roll.

import { html } from "../base/html.js";
import { seatMark } from "../base/parts.js";
import { signed } from "../base/words.js";
import { useMemo } from "../vendor/preact.js";
import { Plot, xOf } from "./plot.js";
import { bySeat } from "./timeline.js";

/** @type {Record<string, string>} */
const SIGNS = { blunder: "??", error: "?", lucky: "▲", unlucky: "▼" };

/** @param {number} chance */
const percent = (chance) => `${Math.round(100 * chance)}%`;

/** @param {Finding | undefined} finding */
export function mark(finding) {
  return (
    finding?.mark &&
    html`<span class="judged ${finding.mark}">${SIGNS[finding.mark]} ${finding.mark}</span>`
  );
}

/**
 * The board's props for the judge's choice, which is marked like a move.
 * @param {Finding} finding
 * @param {import("./timeline.js").Moment} before
 */
export function choiceOnBoard({ seq, seat, better, better_position }, before) {
  const sides = better_position && bySeat(better_position, seat);
  const move = before.sides && { key: -seq, before: before.sides };
  const named = /^\d-\d$/.test(better ?? "") && { dice: better?.split("-").map(Number) };
  const label = `Board after the judge's choice, ${better}`;
  return { sides, move, label, cube: before.cube, doubled: better === "double", ...named };
}

/**
 * The selected event, in the judge's words. Its height is fixed, so that the page stays still.
 * @param {{ judge: string, finding?: Finding, isShown: boolean, toggle: () => void }} props
 */
export function Opinion({ judge, finding, isShown, toggle }) {
  const { luck = null, error = null, better } = finding ?? {};
  return html`<p class="opinion">
    ${mark(finding)}
    ${luck !== null && html` Luck for ${seatMark(finding?.seat ?? 0)}: ${signed(luck, 2)} points.`}
    ${error === 0 && ` ${judge} sees nothing better.`}
    ${
      better &&
      html` ${judge} prefers <code>${better}</code>, by ${error?.toFixed(3)}.${" "}
        <button class="link" aria-pressed=${isShown} onClick=${toggle}>
          ${isShown ? "Show what was played" : "Show it on the board"}
        </button>`
    }
  </p>`;
}

/**
 * Seat 1's chances grow upwards and seat 0's downwards, as they sit at the board.
 * @param {{ analysis: Analysis, length: number, seq: number, pick: (seq: number) => void }} props
 */
export function ChancePlot({ analysis: { judge, findings }, length, seq, pick }) {
  const hasChances = findings.every((each) => each.win_chance !== null);
  const drawn = useMemo(() => {
    const most = findings.reduce((high, each) => Math.max(high, Math.abs(each.value)), 1);
    /** @param {Finding} each */
    const lead = (each) => (hasChances ? 2 * (each.win_chance ?? 0) - 1 : each.value / most);
    /** @param {(each: Finding) => number} height */
    const steps = (height) =>
      findings.map((each) => `H${xOf(each.seq, length)}V${46 * height(each)}`).join("");
    const area = `M0 0${steps(lead)}H1000V0z`;
    const inMatch = findings.length > 0 && findings.every((each) => each.match_chance !== null);
    /** @param {Finding} each */
    const dot = (each) =>
      html`<path class="dot ${each.mark}" data-seq=${each.seq} d="M${xOf(each.seq, length)} ${46 * lead(each)}h0" />`;
    return [
      html`<svg y="-50" height="50" viewBox="0 -50 1000 50" preserveAspectRatio="none" width="1000"><path class="bars-1 wash" d=${area} /></svg>`,
      html`<svg y="0" height="50" viewBox="0 0 1000 50" preserveAspectRatio="none" width="1000"><path class="bars-0 wash" d=${area} /></svg>`,
      inMatch &&
        html`<path class="match-line" d="M0 0${steps((each) => 2 * (each.match_chance ?? 0) - 1)}H1000" />`,
      findings.filter((each) => each.mark).map(dot),
    ];
  }, [findings, length]);
  const now = findings.findLast((each) => each.seq <= seq);
  const leader = now && Number(hasChances ? (now.win_chance ?? 0) < 0.5 : now.value < 0);
  /** @param {number} chance seat 0's */
  const leaders = (chance) => percent(leader ? 1 - chance : chance);
  const figures = now && [
    now.win_chance === null ? signed(Math.abs(now.value), 2) : `game ${leaders(now.win_chance)}`,
    now.match_chance !== null && `, match (line) ${leaders(now.match_chance)}`,
  ];
  const what = hasChances ? "Chances" : "Points";
  return html`<${Plot} class="chance-plot" label="${what} after each event, by ${judge}" ...${{ length, seq, pick }}
    title=${html`${what}: ${seatMark(1)} above, ${seatMark(0)} below`} figure=${now && [seatMark(leader ?? 0), " ", figures]}>
    ${drawn}
  <//>`;
}
