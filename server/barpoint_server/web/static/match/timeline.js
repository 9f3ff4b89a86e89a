// How things stand after each event. It copies what the events say, and knows no rules.

/**
 * @typedef {object} Moment
 * @property {Side[] | null} sides by seat
 * @property {{ key: number, before: Side[] } | null} move the latest, with its event's seq
 * @property {boolean} hasReserve
 * @property {string[] | undefined} texts the position in notation, from each seat
 * @property {number | null} seat that the latest game event was about
 * @property {number[] | null} dice
 * @property {import("../board/board.js").Cube | null} cube
 * @property {boolean} doubled
 * @property {number} game
 * @property {boolean} crawford
 * @property {number[]} score
 * @property {boolean[]} present
 * @property {number[]} banks
 * @property {number[]} used
 * @property {number} refusedMs
 */

/** @param {Ended} ended */
export function winnerOf({ result }) {
  return { RESULT_WIN_SEAT_0: 0, RESULT_WIN_SEAT_1: 1 }[result] ?? null;
}

/** @type {(started: Started, seat: number) => Clock} */
export const clockOf = (started, seat) => started.seat_clocks?.[seat] ?? started.clock;

/** @type {(position: Position, seat: number) => Side[]} */
export const bySeat = ({ you, opponent }, seat) => (seat ? [opponent, you] : [you, opponent]);

/** @type {<T>(pair: T[], seat: number | null, value: T) => T[]} */
const changed = (pair, seat, value) => pair.map((old, index) => (index === seat ? value : old));

/**
 * @param {Started} started
 * @returns {Moment}
 */
export function firstMoment(started) {
  return {
    ...{ sides: null, move: null, hasReserve: false, texts: undefined, seat: null, dice: null },
    ...{ cube: null, doubled: false, game: 0, crawford: false, score: [0, 0] },
    present: [0, 1].map(() => Boolean(started.imported)), // nobody connects to such a match
    banks: [0, 1].map((seat) => clockOf(started, seat).bank_ms),
    used: [0, 0],
    refusedMs: 0,
  };
}

/**
 * @param {Moment} before
 * @param {Pick<Entry, "event" | "positions">} entry
 * @param {Started} started
 * @param {Unanswered | null} [unanswered]
 * @returns {Moment}
 */
export function momentAfter(before, { event, positions: texts }, started, unanswered) {
  const { game_started: game, rolled, acted, passed, refused, presence, game_ended: ended } = event;
  if (game) {
    const sides = bySeat(game.position, game.first_seat);
    return {
      ...before,
      ...{ sides, texts, move: null, dice: null, doubled: false },
      hasReserve: sides[0].reserve > 0,
      cube: game.cube ? { value: game.cube, owner: null } : null,
      crawford: game.crawford === "CRAWFORD_THIS_GAME",
      seat: game.first_seat,
      game: game.number,
    };
  }
  if (rolled) return { ...before, seat: rolled.seat, dice: rolled.dice };
  if (passed) return { ...before, seat: passed.seat };
  if (refused) {
    return { ...before, seat: refused.seat, refusedMs: before.refusedMs + refused.charged_ms };
  }
  if (acted) return { ...afterAction(before, acted, event.seq, started), texts };
  if (presence?.change === "PRESENCE_CHANGE_RESTARTED") {
    return { ...before, present: [false, false] };
  }
  if (presence) {
    const came = presence.change === "PRESENCE_CHANGE_CAME";
    return { ...before, present: changed(before.present, presence.seat, came) };
  }
  const now = unanswered?.seq === event.seq ? afterSilence(before, unanswered, started) : before;
  if (!ended) return now;
  const winner = winnerOf(ended);
  return {
    ...now,
    dice: now === before ? null : now.dice, // those that were never played stay on the board
    score: changed(now.score, winner, now.score[winner ?? 0] + ended.points),
  };
}

/** @type {(before: Moment, acted: Acted, seq: number, started: Started) => Moment} */
const afterAction = (before, acted, seq, started) => {
  const { seat, kind, action } = acted;
  const { delay_ms, increment_ms } = clockOf(started, seat);
  const paid = Math.max(0, before.refusedMs + acted.charged_ms - delay_ms) - increment_ms;
  const isMove = kind === "PROMPT_KIND_MOVE";
  const named = kind === "PROMPT_KIND_NAME_DOUBLE" && action !== "resign";
  const sides = bySeat(acted.position, seat);
  return {
    ...before,
    seat,
    sides,
    move: isMove && before.sides ? { key: seq, before: before.sides } : before.move,
    hasReserve: before.hasReserve || sides.some((side) => side.reserve > 0),
    dice: named ? action.split("-").map(Number) : isMove ? before.dice : null,
    cube: acted.cube ? { value: acted.cube, owner: seat } : before.cube,
    doubled: action === "double",
    banks: acted.by_referee ? before.banks : changed(before.banks, seat, before.banks[seat] - paid),
    used: changed(before.used, seat, before.used[seat] + acted.thinking_ms),
    refusedMs: 0,
  };
};

/** @type {(before: Moment, unanswered: Unanswered, started: Started) => Moment} */
const afterSilence = (before, { seat, thinking_ms }, started) => {
  const { delay_ms, lag_ms } = clockOf(started, seat);
  const paid = Math.max(0, thinking_ms - lag_ms - delay_ms);
  return {
    ...before,
    dice: before.seat === seat ? before.dice : null,
    seat,
    banks: changed(before.banks, seat, Math.max(0, before.banks[seat] - paid)),
    used: changed(before.used, seat, before.used[seat] + thinking_ms),
  };
};

/**
 * Every decision that was put to a bot: the event that settled it, and the time that it took.
 * @param {WholeMatch} match
 * @returns {Unanswered[]}
 */
export function decisionsIn({ entries, unanswered }) {
  const answered = entries.flatMap(({ event: { seq, acted, refused } }) => {
    if (refused) return [{ seq, seat: refused.seat, thinking_ms: refused.charged_ms }];
    return acted && !acted.by_referee
      ? [{ seq, seat: acted.seat, thinking_ms: acted.thinking_ms }]
      : [];
  });
  return unanswered ? [...answered, unanswered] : answered;
}
