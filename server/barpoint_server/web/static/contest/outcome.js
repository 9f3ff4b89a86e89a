// How a contest ended, and what goes wrong for a team.

import { query } from "../base/api.js";
import { html } from "../base/html.js";
import { matchLink, tournamentLink } from "../base/links.js";
import { useDocument } from "../base/reading.js";
import { counted } from "../base/words.js";
import { FORFEITS } from "../match/list.js";
import { Winners } from "../tournament/standings.js";

const REFRESH_MS = 5000;

/**
 * The final decides a contest, and the ladder's order may differ.
 * @param {{ contest: Contest, team?: string }} props
 */
export function FinalResult({ contest: { status, final: tournament }, team }) {
  const isOver = tournament && status === "finished";
  /** @type {import("../base/reading.js").Reading<Standings>} */
  const { data: standings } = useDocument(isOver ? `standings${query({ tournament })}` : null);
  if (!standings) return null;
  if (!team) return html`<${Winners} standings=${standings} />`;
  const own = standings.bots.find((bot) => bot.name === team);
  return (
    own &&
    html`<p class="winners">
      Place ${own.rank} of ${standings.bots.length} in <a href=${tournamentLink(standings.name)}>the final</a>
    </p>`
  );
}

/**
 * A version that has passed its trial can still fall against others.
 * @param {{ team: string, version: number }} props
 */
export function Forfeits({ team, version }) {
  const asked = query({ bot: team, result: "lost", official: 1 });
  /** @type {import("../base/reading.js").Reading<MatchPage>} */
  const { data } = useDocument(`matches${asked}`, { everyMs: REFRESH_MS });
  const lost = data?.matches.filter(
    ({ started: { bots, contest } }) => contest?.versions[bots.indexOf(team)] === version,
  );
  const forfeits = lost?.filter(({ ended }) => ended && FORFEITS.includes(ended.ending));
  if (!lost || !forfeits?.length) return null;
  return html`<p class="ruled forfeits">
    Version ${version} has forfeited ${forfeits.length} of its latest ${counted(lost.length, "lost match")}. <a href=${matchLink(forfeits[0].match_id, "end")}>See why</a>
  </p>`;
}
