// What a team's own bot printed in a match. The server gives that to the team and the host alone.

import { useDocument } from "../base/reading.js";
import { useMemo } from "../vendor/preact.js";
import { endOf, startOf } from "./playback.js";
import { decisionsIn } from "./timeline.js";

const JUST_ENDED_MS = 20_000; // its prints are stored a moment after its end
const AGAIN_MS = 1500;

/**
 * @param {WholeMatch} match
 * @param {Session} session
 */
export function usePrints(match, session) {
  const outputs = [useOutput(match, session, 0), useOutput(match, session, 1)];
  const prints = useMemo(() => {
    /** @type {import("./moves.js").Prints} */
    const found = new Map();
    const decisions = decisionsIn(match);
    outputs.forEach((output, seat) => {
      for (const { seq, text } of output?.decisions ?? []) {
        const settled = decisions.find((each) => each.seat === seat && each.seq > seq);
        const row = seq ? (settled?.seq ?? match.entries.length) : 1;
        found.set(row, (found.get(row) ?? "") + text);
      }
    });
    return found;
  }, [...outputs, match.unanswered]);
  return { outputs, prints };
}

/**
 * @param {WholeMatch} match
 * @param {Session} session
 * @param {number} seat
 * @returns {BotOutput | undefined}
 */
function useOutput(match, session, seat) {
  const { bots, guest } = startOf(match);
  const mayRead = session.takes_teams && !guest && (session.host || session.team === bots[seat]);
  const endedAt = Date.parse(match.entries.at(-1)?.event.at ?? "");
  const { data } = useDocument(mayRead && endOf(match) ? "call/GetLogs" : null, {
    fields: { team: bots[seat], match_id: match.match_id },
    everyMs: Date.now() - endedAt < JUST_ENDED_MS ? AGAIN_MS : 0,
  });
  return data?.logs[0];
}
