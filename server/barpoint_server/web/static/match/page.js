// The page of one match.

import { isPublished, query } from "../base/api.js";
import { html } from "../base/html.js";
import { matchLink, teamLink, tournamentLink } from "../base/links.js";
import { Missing, joined, name } from "../base/parts.js";
import { useDocument } from "../base/reading.js";
import { RulingForm, rulingsOnMatch } from "../host/rulings.js";
import { useState } from "../vendor/preact.js";
import { useMatch } from "./following.js";
import { endOf, startOf } from "./playback.js";
import { usePrints } from "./prints.js";
import { Viewer } from "./viewer.js";

const ANY_ADDRESS = /^(0\.0\.0\.0|\[::\])(?=:)/;
const LOOPBACK = /^(localhost|127\.|\[::1\])/;

/** @param {ViewProps} props */
export function MatchPage({ parts: [given = "", seq = ""], session }) {
  const { match, error, ...rest } = useMatch(given);
  if (!match) return html`<${Missing} error=${error} />`;
  const linked = seq === "end" ? Infinity : Math.max(0, parseInt(seq, 10) || 0);
  return html`<${Loaded} ...${{ match, linked, session, ...rest }} />`;
}

/** @param {{ match: WholeMatch, linked: number, session: Session, turn: Turn | null, reload: () => void }} props */
function Loaded({ match, linked, session, turn, reload }) {
  const { outputs, prints } = usePrints(match, session);
  const { analysis, offer } = useAnalysis(match, session);
  const started = startOf(match);
  const kinds =
    session.host && session.referee ? rulingsOnMatch(match.match_id, started, endOf(match)) : [];
  return html`<${Viewer}
    ...${{ match, linked, turn, prints, analysis, offer }}
    linkTo=${(/** @type {number} */ seq) => matchLink(match.match_id, seq)}
    source=${sourceFlags(session)}
    place=${placeOf(started)}
    rulings=${match.rulings.map((ruling) => ruled(ruling, match))}
  >
    ${outputs.map((output, seat) => output?.text && html`<${OwnOutput} bot=${started.bots[seat]} output=${output} />`)}
    ${
      kinds.length > 0 &&
      html`<details class="panel">
      <summary>Rule on this match</summary>
      <${RulingForm} kinds=${kinds} done=${reload} />
    </details>`
    }
  <//>`;
}

/**
 * One that is stored comes at once. Any other takes the server's time, so it must be asked for.
 * @param {WholeMatch} match
 * @param {Session} session
 */
function useAnalysis(match, { host }) {
  const [tries, setTries] = useState(0);
  const path = `matches/${match.match_id}/analysis${query({ now: tries })}`;
  const { data, error } = useDocument(endOf(match) && !isPublished ? path : null, {
    version: host,
  });
  const isJudging = tries > 0 && !data && !error;
  const offer =
    (tries > 0 || data?.can_judge) &&
    html`<button disabled=${isJudging} onClick=${() => setTries(tries + 1)}>
        ${isJudging ? "Judging…" : "Show errors and luck"}
      </button>
      ${error && html`<p class="bad" role="alert">${error.message}</p>`}`;
  return { analysis: data?.analysis, offer };
}

/**
 * A server is named, since a reader's own database would come before BARPOINT_SERVER.
 * @param {Session} session
 */
function sourceFlags({ referee }) {
  const isHere = LOOPBACK.test(location.hostname);
  if (!referee) return isHere && !isPublished ? "" : null;
  if (LOOPBACK.test(referee) && !isHere) return null; // only its own machine reaches it
  return ` --server ${referee.replace(ANY_ADDRESS, location.hostname)}`;
}

/** @param {Started} started */
function placeOf({ tournament, round, rematch_of, contest, bots }) {
  if (contest) {
    const versions = bots.map(
      (bot, seat) =>
        html`<a href=${teamLink(bot)}>${name(bot)}</a> version ${contest.versions[seat]}`,
    );
    return [contest.challenge ? " · an unrated challenge: " : " · the ladder: ", joined(versions)];
  }
  return (
    tournament &&
    html` · <a href=${tournamentLink(tournament, { round })}>${name(tournament)}</a>, round ${round}
    ${rematch_of && html`, a rematch of <a href=${matchLink(rematch_of)}>${rematch_of}</a>`}`
  );
}

/** @type {(ruling: MatchRuling, match: WholeMatch) => Markup} */
const ruled = ({ number, text, reason }, match) => {
  const { tournament } = startOf(match);
  const href = tournament ? tournamentLink(tournament, { ruling: number }) : `#/rulings/${number}`;
  const isLast = number === match.rulings.at(-1)?.number;
  return html`<p class="ruled">
    <strong>Ruled by the host: ${text}.</strong>
    ${reason && html` <q dir="auto">${reason}</q>`}
    ${" "}<a href=${href}>See the ruling</a>
    ${isLast && match.rematch && html` · <a href=${matchLink(match.rematch)}>See the rematch</a>`}
  </p>`;
};

/** @param {{ bot: string, output: BotOutput }} props */
function OwnOutput({ bot, output }) {
  return html`<details class="panel own-output" open>
    <summary>The last that ${name(bot)} printed. Only its team and the host see this</summary>
    <p>${output.outcome}</p>
    <pre tabindex="0">${output.decisions.at(-1)?.text}</pre>
  </details>`;
}
