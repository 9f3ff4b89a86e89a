// How things stand after each event. It copies what the events say, and knows no rules.

const WINNERS = { RESULT_WIN_SEAT_0: 0, RESULT_WIN_SEAT_1: 1 };

export function winnerOf(ended) {
  return WINNERS[ended.result] ?? null;
}

export function firstMoment(started) {
  return {
    sides: null, // by seat
    texts: null, // the position in notation, from each seat
    seat: null, // that the latest game event was about
    dice: null,
    cube: null,
    doubled: false,
    game: 0,
    crawford: false,
    score: [0, 0],
    present: [false, false],
    banks: [started.clock.bank_ms, started.clock.bank_ms],
    used: [0, 0],
    refusedMs: 0,
  };
}

export function momentAfter(before, event, started, texts = before.texts) {
  const changed = (pair, seat, value) => pair.map((old, index) => (index === seat ? value : old));
  const bySeat = ({ you, opponent }, seat) => (seat ? [opponent, you] : [you, opponent]);
  const { game_started: game, rolled, acted, passed, refused, presence, game_ended: ended } = event;
  if (game) {
    const cube = game.cube ? { value: game.cube, owner: null } : null;
    const crawford = game.crawford === "CRAWFORD_THIS_GAME";
    const sides = bySeat(game.position, game.first_seat);
    return {
      ...before,
      sides,
      texts,
      cube,
      crawford,
      seat: game.first_seat,
      dice: null,
      doubled: false,
      game: game.number,
    };
  }
  if (rolled) return { ...before, seat: rolled.seat, dice: rolled.dice };
  if (passed) return { ...before, seat: passed.seat };
  if (refused)
    return { ...before, seat: refused.seat, refusedMs: before.refusedMs + refused.charged_ms };
  if (acted) {
    const { seat, kind, action } = acted;
    const { delay_ms, increment_ms } = started.clock;
    const paid = Math.max(0, before.refusedMs + acted.charged_ms - delay_ms) - increment_ms;
    const named = kind === "PROMPT_KIND_NAME_DOUBLE" && action !== "resign";
    return {
      ...before,
      sides: bySeat(acted.position, seat),
      texts,
      seat,
      dice: named
        ? action.split("-").map(Number)
        : kind === "PROMPT_KIND_MOVE"
          ? before.dice
          : null,
      cube: acted.cube ? { value: acted.cube, owner: seat } : before.cube,
      doubled: action === "double",
      banks: acted.by_referee
        ? before.banks
        : changed(before.banks, seat, before.banks[seat] - paid),
      used: changed(before.used, seat, before.used[seat] + acted.thinking_ms),
      refusedMs: 0,
    };
  }
  if (presence?.change === "PRESENCE_CHANGE_RESTARTED")
    return { ...before, present: [false, false] };
  if (presence) {
    return {
      ...before,
      present: changed(before.present, presence.seat, presence.change === "PRESENCE_CHANGE_CAME"),
    };
  }
  if (ended) {
    const winner = winnerOf(ended);
    return {
      ...before,
      dice: null,
      score: changed(before.score, winner, before.score[winner] + ended.points),
    };
  }
  return before;
}
