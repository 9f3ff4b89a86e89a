// A board between its two bots, each with its score and clock.

import { html } from "../base/html.js";
import { name, seatMark, useTicks } from "../base/parts.js";
import { dotted, duration } from "../base/words.js";
import { Board } from "../board/board.js";
import { startOf } from "./playback.js";
import { clockOf } from "./timeline.js";

const CLOCK_TICK_MS = 100;

/**
 * @param {object} props
 * @param {WholeMatch} props.match
 * @param {import("./playback.js").Playback} props.playback
 * @param {Turn | null} [props.turn]
 * @param {Partial<import("../board/board.js").BoardProps>} [props.board] in place of the moment's
 */
export function Stage({ match, playback, turn, board }) {
  const { moment, seq, mode, isAtEnd } = playback;
  const now = isAtEnd && turn?.seq === seq ? turn : null;
  // In play a roll follows at once, so the move's marks stay until the next.
  const move = mode !== "paused" || moment.move?.key === seq ? moment.move : null;
  const label = moment.texts ? `Board: ${moment.texts[0]}` : "Board";
  /** @param {number} seat */
  const player = (seat) =>
    html`<${Player} seat=${seat} started=${startOf(match)} moment=${moment} turn=${now?.seat === seat && now} />`;
  return html`<div class="stage">
    ${player(1)}
    <${Board} ...${moment} course=${match.course} move=${move} label=${label} ...${board} />
    ${player(0)}
  </div>`;
}

/**
 * `turn` is set while the seat is thinking at this very moment.
 * @param {{ seat: number, started: Started, moment: import("./timeline.js").Moment, turn: Turn | false }} props
 */
function Player({ seat, started, moment, turn }) {
  useTicks(turn ? CLOCK_TICK_MS : 0);
  const notes = [
    turn && "thinking",
    moment.sides?.[seat].scored_last && "★ scored last",
    !moment.present[seat] && "not connected",
  ];
  const clock = () => {
    if (turn) {
      const waited = turn.waited_ms + performance.now() - turn.heardAt;
      if (turn.time_left_ms === null) return duration(waited);
      return `${duration(Math.max(0, turn.time_left_ms - waited))} left`;
    }
    if (clockOf(started, seat).bank_ms) return `${duration(moment.banks[seat])} left`;
    return `${duration(moment.used[seat])} used`;
  };
  return html`<div class="player" data-seat=${seat}>
    ${seatMark(seat)}
    <strong>${name(started.bots[seat])}</strong>
    <span class="notes">${dotted(notes)}</span>
    <span class="score" title="Score">
      ${moment.score[seat]}${started.points > 0 && html`<small> / ${started.points}</small>`}
    </span>
    ${!started.imported && html`<span class="clock ${turn ? "running" : ""}">${clock()}</span>`}
  </div>`;
}

/**
 * The event in words, with what a newcomer would not see in it.
 * @param {{ entry: Entry, spoken?: boolean }} props
 */
export function Narration({ entry, spoken }) {
  return html`<p class="now" aria-live=${spoken ? "polite" : "off"}>
    ${entry.text}${entry.remark && html`<em> — ${entry.remark}</em>`}
  </p>`;
}
