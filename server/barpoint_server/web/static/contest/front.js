// A contest's front page.

import { isPublished } from "../base/api.js";
import { onValue } from "../base/forms.js";
import { html } from "../base/html.js";
import { teamLink, tournamentLink } from "../base/links.js";
import { Empty, Guide, Missing, Section, Table } from "../base/parts.js";
import {
  badge,
  figure,
  intervals,
  minor,
  name,
  rating,
  useTicks,
  useTitle,
} from "../base/parts.js";
import { useDocument, useLive } from "../base/reading.js";
import { counted, dotted, fromNow, matchLength, ruleOptions, whenInFull } from "../base/words.js";
import { LiveBoards } from "../match/live.js";
import { RulingsTable } from "../tournament/standings.js";
import { useState } from "../vendor/preact.js";
import { About } from "./about.js";
import { FinalResult } from "./outcome.js";

const REFRESH_MS = 2000;
const SEARCHED_FROM = 20; // bots

/** @type {Record<string, string>} */
const STATUSES = { open: "Open", final: "Closed", finished: "Finished" };

/** @returns {import("../base/reading.js").Reading<Contest>} */
export const useContest = () => useDocument("contest", { everyMs: REFRESH_MS });

/** @param {ViewProps} props */
export function FrontPage({ session, parts: [ruling] }) {
  const { data: contest, error } = useContest();
  useTitle(contest?.name);
  if (!contest) return html`<${Missing} error=${error} />`;
  const { terms, status, final, rulings } = contest;
  const teams = contest.ladder.filter((bot) => !bot.baseline).length;
  const facts = [
    contest.title,
    ...ruleOptions(contest.options),
    matchLength(terms.points),
    `clock ${terms.clock}`,
    `${counted(teams, "team")} on the ladder`,
  ];
  return html`<article class="front">
    <header class="title">
      <div>
        <h1>${name(contest.name)}${badge(STATUSES[status], status === "open" ? "good" : "")}</h1>
        <p>${dotted(facts)}</p>
        <${Deadline} at=${contest.deadline} />
      </div>
      <div class="buttons">
        ${isPublished && html`<a class="button" href="record/contest.json">Plan and rulings</a>`}
        ${final && html`<a class="button primary" href=${tournamentLink(final)}>See the final</a>`}
        ${session.referee && html`<a class="button" href="#/play">Play a bot</a>`}
        ${
          session.takes_teams &&
          !session.host &&
          (session.team || status === "open") &&
          html`<a class="button ${final ? "" : "primary"}" href="#/me">${session.team ? "My team" : "Take part"}</a>`
        }
      </div>
    </header>
    <${FinalResult} contest=${contest} />
    <div class="columns">
      <div>
        ${contest.about && html`<${Section} title="About"><${About} nodes=${contest.about_nodes} /><//>`}
        <${Section} title="The ladder"><${Ladder} bots=${contest.ladder} own=${session.team} /><//>
        ${
          rulings.length > 0 &&
          html`<${Section} title="The host's rulings">
          <${RulingsTable} rulings=${rulings} linked=${Number(ruling)} />
        <//>`
        }
      </div>
      <div>
        ${!isPublished && html`<${LiveNow} />`}
        ${!isPublished && html`<${Section} title="Write a bot"><${Starters} contest=${contest} /><//>`}
        <${Section} title="The game"><${Guide} game=${contest} open /><${Terms} contest=${contest} /><//>
      </div>
    </div>
  </article>`;
}

/** @param {{ at?: string | null, label?: string }} props */
export function Deadline({ at, label = "Deadline" }) {
  useTicks(at ? 10_000 : 0);
  if (!at) return html`<p class="deadline">There is no deadline.</p>`;
  return html`<p class="deadline">
    ${label}: <strong><time datetime=${at}>${whenInFull(at)}</time></strong>, ${fromNow(at)}
  </p>`;
}

function LiveNow() {
  return html`<${Section} title="Live">
    <${LiveBoards} live=${useLive()} most=${2}>
      <${Empty} what="No match is live just now"><a href="#/matches">See all matches</a><//>
    <//>
  <//>`;
}

/** @param {{ bots: LadderRow[], own: string | null }} props */
function Ladder({ bots, own }) {
  const [sought, setSought] = useState("");
  const interval = intervals(bots);
  const found = bots.filter((bot) => bot.name.toLowerCase().includes(sought.trim().toLowerCase()));
  /** @param {LadderRow} bot */
  const row = (bot) => html`<tr key=${bot.name} aria-current=${bot.name === own}>
    ${figure(bot.rank)}
    <th scope="row">
      <a href=${teamLink(bot.name)}>${name(bot.name)}</a>
      ${bot.baseline ? badge("baseline") : !bot.settled && badge("provisional")}
    </th>
    ${figure(rating(bot))}
    <td>${interval(bot)}</td>
    <td class="figure minor">${bot.matches.toLocaleString("en")}</td>
    <td class="figure minor">${bot.version}</td>
  </tr>`;
  return html`
    ${
      bots.length >= SEARCHED_FROM &&
      html`<div class="filters">
      <label>Find a team<input type="search" onInput=${onValue(setSought)} /></label>
    </div>`
    }
    <${Table} label="The ladder" class="standings ladder" headings=${["#", "Team", "#Elo", "95% interval", minor("Matches"), minor("Version")]}>
      ${found.map(row)}
    <//>
    <p class="note">
      ${
        bots.every((bot) => bot.baseline)
          ? "No team has a working bot yet."
          : "Where two intervals overlap, the order may be luck. The first baseline is 0."
      }
    </p>`;
}

/** @param {{ contest: Contest }} props */
export function Starters({ contest }) {
  const next =
    contest.terms.entry === "upload"
      ? "Each plays as it is, so you can hand it in at once and then make it better."
      : "Each plays as it is. Connect it with barpoint bot and your team's token.";
  return html`<div class="panel">
    <p>Download a starter bot. ${next}</p>
    <ul class="chips">
      ${Object.entries(contest.starters).map(
        ([language, file]) =>
          html`<li><a href="api/starters/${file}.zip" download>${language}</a></li>`,
      )}
    </ul>
  </div>`;
}

/** @param {{ contest: Contest }} props */
function Terms({ contest: { limits, programs, packages, terms } }) {
  /** @param {Record<string, unknown>} versions */
  const listed = (versions) =>
    Object.entries(versions)
      .map((pair) => pair.join(" "))
      .join(", ");
  const rows = Object.entries({
    ...limits,
    random_opening: terms.random_opening && counted(terms.random_opening, "move"),
    final: `${terms.final.format}${terms.final.top ? ` of the best ${terms.final.top}` : ""}`,
    programs: listed(programs),
    Python_packages: listed(packages),
  });
  return html`<details class="panel">
    <summary>Limits, and what the server has</summary>
    <dl>
      ${rows.filter(([, value]) => value).map(([key, value]) => html`<dt>${key.replaceAll("_", " ")}</dt><dd>${value}</dd>`)}
    </dl>
  </details>`;
}
