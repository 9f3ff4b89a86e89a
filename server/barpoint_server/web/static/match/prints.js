// What a team's own bot printed in a match. The server gives that to the team and the host alone.

import { sleep } from "../base/api.js";
import { useDocument, useSignal } from "../base/reading.js";
import { useMemo, useState } from "../vendor/preact.js";
import { endOf, startOf } from "./playback.js";
import { decisionsIn } from "./timeline.js";

const PATIENCE_MS = 20_000; // prints are stored a moment after the end, if there are any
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
  const path = mayRead && endOf(match) ? "call/GetLogs" : null;
  const [isAwaited, setAwaited] = useState(true);
  const { data } = useDocument(path, {
    fields: { team: bots[seat], match_id: match.match_id },
    everyMs: isAwaited ? AGAIN_MS : 0,
  });
  const output = data?.logs[0];
  useSignal(
    (signal) => path && sleep(output?.text ? 0 : PATIENCE_MS, signal).then(() => setAwaited(false)),
    [path, output?.text],
  );
  return output;
}
