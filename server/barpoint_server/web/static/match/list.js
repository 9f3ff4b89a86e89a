// A list of matches, with its totals. It keeps itself current.

import { query } from "../base/api.js";
import { html } from "../base/html.js";
import { listLink, matchLink } from "../base/links.js";
import { Missing, Table, badge, joined, name } from "../base/parts.js";
import { useDocument } from "../base/reading.js";
import { counted, when } from "../base/words.js";
import { winnerOf } from "./timeline.js";

const REFRESH_MS = 2000;
export const FORFEITS = ["ENDING_TIMEOUT", "ENDING_CRASHED", "ENDING_ILLEGAL"];

/**
 * @param {object} props
 * @param {Filters} props.filters
 * @param {boolean} [props.paged] if not, it has the newest few, and a link to all
 * @param {Markup} props.children what to show if there are none
 */
export function MatchList({ filters, paged, children }) {
  /** @type {import("../base/reading.js").Reading<MatchPage>} */
  const { data: page, error } = useDocument(`matches${query(filters)}`, { everyMs: REFRESH_MS });
  if (!page) return html`<${Missing} error=${error} />`;
  const { matches, next_before: before } = page;
  const results = Object.entries(page.results).map(
    ([result, count]) =>
      html`<a href=${listLink({ ...filters, result, before: "" })}>${count.toLocaleString("en")} ${result}</a>`,
  );
  const hasResults = Object.values(page.results).some(Boolean);
  return html`<div class="finished">
    ${
      (page.total > 0 || hasResults) &&
      html`<p class="total">
      ${counted(page.total, "match")}
      ${hasResults && html`<span class="muted"> · as played, ${name(page.bot)} has ${joined(results)}</span>`}
    </p>`
    }
    ${
      matches.length === 0
        ? children
        : html`<${Table} label="Matches" headings=${["Match", "Result", "Played in", "Ended"]}>
          ${(paged ? matches : matches.slice(0, 8)).map((match) => row(match, page.bot))}
        <//>`
    }
    <p class="pages">
      ${paged && filters.before && html`<a href=${listLink({ ...filters, before: "" })}>‹ Newest</a>`}
      ${paged && before && html`<a href=${listLink({ ...filters, before })}>Older ›</a>`}
      ${!paged && page.total > 8 && html`<a href=${listLink(filters)}>All of them ›</a>`}
    </p>
  </div>`;
}

/** @param {Summary} match */
export function playedIn({ started: { tournament, round, contest, guest }, title }) {
  if (contest) return contest.challenge ? "a challenge" : "the ladder";
  if (guest) return `${title}, unrated`;
  return tournament ? [name(tournament), `, round ${round}`] : title;
}

/** @type {(match: Summary, bot: string) => Markup} */
const row = (match, bot) => {
  const { match_id: id, started, ended, outcome, ended_at: at, rulings } = match;
  const winner = ended ? winnerOf(ended) : null;
  const won = winner !== null && bot ? started.bots[winner] === bot : null;
  const link = matchLink(id, ended && FORFEITS.includes(ended.ending) ? "end" : "");
  return html`<tr key=${id}>
    <td><a href=${link}>${name(started.bots[0])} v ${name(started.bots[1])}</a></td>
    <td class="outcome">
      ${rulings.slice(-1).map(({ text }) => [badge(`Ruled: ${text}`, "ruled"), " As played:"])}
      ${won !== null && !rulings.length && badge(won ? "won" : "lost", won ? "good" : "bad")}
      ${" "}${ended ? outcome : badge("being played")}
      ${started.rematch_of && badge("a rematch")}
    </td>
    <td>${playedIn(match)}</td>
    <td class="muted time">${at && when(at)}</td>
  </tr>`;
};
