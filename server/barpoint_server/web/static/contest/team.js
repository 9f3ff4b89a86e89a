// The public page of a team or a baseline.

import { query } from "../base/api.js";
import { html } from "../base/html.js";
import { listLink, teamLink } from "../base/links.js";
import { Empty, Missing, Section, Table } from "../base/parts.js";
import { badge, figure, intervals, name, rating, useTitle } from "../base/parts.js";
import { useDocument } from "../base/reading.js";
import { counted, when } from "../base/words.js";
import { MatchList } from "../match/list.js";
import { RatingChart } from "./chart.js";
import { useContest } from "./front.js";
import { FinalResult } from "./outcome.js";

const REFRESH_MS = 4000;

/** @param {ViewProps} props */
export function TeamPage({ parts: [given = ""], session }) {
  /** @type {import("../base/reading.js").Reading<TeamRecord>} */
  const { data: team, error } = useDocument(`team${query({ name: given })}`, {
    everyMs: REFRESH_MS,
  });
  const { data: contest } = useContest();
  useTitle(team?.name);
  if (!team || !contest) return html`<${Missing} error=${error} />`;
  const own = contest.ladder.find((bot) => bot.name === team.name);
  const mayChallenge = own && session.takes_teams && session.team && session.team !== team.name;
  const interval = intervals(team.versions);
  return html`<article class="team">
    <header class="title">
      <div>
        <h1>${name(team.name)}${team.baseline && badge("baseline")}${team.withdrawn && badge("withdrawn", "bad")}</h1>
        <p>
          ${
            own
              ? html`Place ${own.rank} of ${contest.ladder.length} on the ladder · Elo ${rating(own)} after ${counted(own.matches, "match")} · version ${own.version}`
              : "It is not on the ladder."
          }
        </p>
      </div>
      <div class="buttons">
        ${own && session.referee && html`<a class="button" href="#/play${query({ opponent: team.name })}">Play it yourself</a>`}
        ${mayChallenge && html`<a class="button primary" href="#/me${query({ challenge: team.name })}">Challenge it</a>`}
      </div>
    </header>
    <${FinalResult} contest=${contest} team=${team.name} />
    <${Section} title="Rating over time">
      ${
        team.history.length
          ? html`<${RatingChart} history=${team.history} />`
          : html`<${Empty} what="It has played no rated match yet" />`
      }
    <//>
    <div class="columns even">
      <div>
        <${Section} title="Results by opponent">
          ${team.opponents.length ? html`<${Opponents} team=${team} ladder=${contest.ladder} />` : html`<${Empty} what="It has met nobody yet" />`}
        <//>
      </div>
      <div>
        ${
          team.versions.length > 0 &&
          html`<${Section} title="Versions">
          <${Table} label="Versions" class="standings" headings=${["Version", "#Elo", "95% interval", "#Matches"]}>
            ${team.versions.toReversed().map(
              (each) => html`<tr>
                <th scope="row">${each.version}${each.version === team.version && badge("active", "good")} <small class="time">${when(each.at)}</small></th>
                ${figure(rating(each))}<td>${interval(each)}</td>${figure(each.matches.toLocaleString("en"))}
              </tr>`,
            )}
          <//>
        <//>`
        }
      </div>
    </div>
    <${Section} title="Latest matches">
      <${MatchList} filters=${{ bot: team.name }}><${Empty} what="It has played no match yet" /><//>
    <//>
  </article>`;
}

/** @param {{ team: TeamRecord, ladder: LadderRow[] }} props */
function Opponents({ team, ladder }) {
  const ranks = new Map(ladder.map((bot) => [bot.name, bot.rank]));
  /** @param {{ name: string }} opponent */
  const rankOf = (opponent) => ranks.get(opponent.name) ?? ladder.length + 1;
  /** @param {Results} results */
  const text = ({ wins, draws, losses }) =>
    wins + draws + losses ? `${wins}–${draws}–${losses}` : "–";
  const headings = ["#", "Opponent", `#Version ${team.version}`, "#All versions"];
  return html`<div class="tall">
    <${Table} label="Results by opponent" class="opponents" headings=${headings}>
      ${team.opponents
        .toSorted((one, other) => rankOf(one) - rankOf(other))
        .map(
          (each) => html`<tr key=${each.name}>
          ${figure(ranks.get(each.name))}
          <th scope="row"><a href=${teamLink(each.name)}>${name(each.name)}</a></th>
          ${figure(text(each.active))}
          ${figure(html`<a href=${listLink({ bot: team.name, opponent: each.name })}>${text(each)}</a>`)}
        </tr>`,
        )}
    <//>
    <p class="note">Wins, draws and losses on the ladder.</p>
  </div>`;
}
