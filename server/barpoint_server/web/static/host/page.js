// The host's page.

import { html } from "../base/html.js";
import { listLink, tournamentLink } from "../base/links.js";
import { Empty, Missing, Section, Table, figure, joined, name, useTitle } from "../base/parts.js";
import { useDocument } from "../base/reading.js";
import { counted, fromNow, sentence, size } from "../base/words.js";
import { Deadline } from "../contest/front.js";
import { SignIn } from "../contest/sign-in.js";
import { RulingsTable } from "../tournament/standings.js";
import { RulingForm, rulingsOnContest } from "./rulings.js";
import { Teams } from "./teams.js";

const REFRESH_MS = 3000;
const LOW_DISK_BYTES = 2 ** 30;

/** @param {ViewProps} props */
export function HostPage(props) {
  const { host, team } = props.session;
  if (host) return html`<${Controls} />`;
  if (!team) return html`<${SignIn} ...${props} />`;
  return html`<${Empty} what="This page is the host's">You are signed in as ${name(team)}.<//>`;
}

function Controls() {
  /** @type {import("../base/reading.js").Reading<HostDocument>} */
  const { data, error, reload } = useDocument("host", { everyMs: REFRESH_MS });
  /** @type {import("../base/reading.js").Reading<Index>} */
  const { data: index } = useDocument("index", { everyMs: REFRESH_MS });
  useTitle("Host");
  if (!data) return html`<${Missing} error=${error} />`;
  const { bots, contest, health } = data;
  const tournaments = index?.tournaments ?? [];
  return html`<article class="host">
    <header class="title">
      <div><h1>The host's page</h1>${contest && html`<${Deadline} at=${contest.deadline} />`}</div>
      ${
        contest?.status === "finished" &&
        html`<div class="buttons"><a class="button primary" href="api/host/marks.csv" download>Download the marks</a></div>`
      }
    </header>
    ${contest?.warnings.map((warning) => html`<p class="ruled">${sentence(warning)}</p>`)}
    <${Section} title="The machine"><${Machine} health=${health} contest=${contest} /><//>
    ${contest && html`<${Queue} contest=${contest} />`}
    <${Section} title=${contest ? "Teams and tokens" : "Tokens"}>
      <${Teams} bots=${bots} contest=${contest} changed=${reload} />
    <//>
    ${
      contest &&
      html`<${Section} title="The deadline, and rulings">
        <div class="panel">
          <${RulingForm} kinds=${rulingsOnContest(
            bots.map((bot) => bot.name),
            contest,
          )} done=${reload} />
        </div>
        ${contest.rulings.length > 0 && html`<${RulingsTable} rulings=${contest.rulings} />`}
      <//>
      <${Section} title="Marks"><${Marks} isReady=${contest.status === "finished"} /><//>`
    }
    ${
      tournaments.length > 0 &&
      html`<${Section} title="Tournaments">
      <p>
        Rule on a tournament or a match on its own page:${" "}
        ${joined(tournaments.map((each) => html`<a href=${tournamentLink(each)}>${name(each)}</a>`))}
      </p>
    <//>`
    }
  </article>`;
}

/** @param {{ health: Health, contest: ContestAtHost | null }} props */
function Machine({ health, contest }) {
  /** @type {(label: string, value: Markup, isWell?: boolean) => Markup} */
  const gauge = (label, value, isWell = true) =>
    html`<div class="panel"><dt>${label}</dt><dd class=${!isWell && "bad"}>${value}</dd></div>`;
  return html`<dl class="gauges">
    ${gauge("The database", health.commits ? "takes commits" : "fails: play is paused", health.commits)}
    ${gauge("The clocks", health.clocks ? "keep up" : "stall: it is overloaded", health.clocks)}
    ${gauge("Load", `${health.load.toFixed(1)} on ${counted(health.cores, "core")}`, health.load < 2 * health.cores)}
    ${gauge("Free disk", size(health.free_bytes), health.free_bytes > LOW_DISK_BYTES)}
    ${gauge("Live", html`<a href=${listLink({ ending: "unfinished" })}>${counted(health.running, "match")}</a>`)}
    ${contest && gauge("Queue", `${counted(contest.waiting.length, "trial")}, ${counted(contest.open_challenges.length, "challenge")}`)}
  </dl>`;
}

/** @param {{ contest: ContestAtHost }} props */
function Queue({ contest: { waiting, open_challenges: challenges } }) {
  if (!waiting.length && !challenges.length) return null;
  /** @type {(team: string, what: Markup) => Markup} */
  const row = (team, what) => html`<tr><th scope="row">${name(team)}</th><td>${what}</td></tr>`;
  return html`<${Section} title="The queue">
    <div class="tall">
      <${Table} label="The queue" class="queue" headings=${["Team", "Waits for"]}>
        ${waiting.map((each) => row(each.team, `the trial of version ${each.version}, which came ${fromNow(each.at)}`))}
        ${challenges.map((each) => row(each.team, [`${counted(each.matches, "match")} against `, name(each.opponent)]))}
      <//>
    </div>
  <//>`;
}

/** @param {{ isReady: boolean }} props */
function Marks({ isReady }) {
  const { data, error } = useDocument(isReady ? "call/GetMarks" : null, { fields: {} });
  if (!isReady)
    return html`<${Empty} what="There are no marks yet">They come once the final has ended.<//>`;
  if (!data) return html`<${Missing} error=${error} />`;
  /** @type {{ name: string, rank: number | null, note: string, baselines: Record<string, Results & { verdict: string }> }[]} */
  const teams = JSON.parse(data.json).teams;
  const baselines = Object.keys(teams[0]?.baselines ?? {});
  const headings = ["#", "Team", ...baselines.map((each) => `Against ${each}`), "Note"];
  return html`<div class="tall">
    <${Table} label="Marks" class="marks" headings=${headings}>
      ${teams.map(
        (team) => html`<tr>
          ${figure(team.rank)}
          <th scope="row">${name(team.name)}</th>
          ${Object.values(team.baselines).map(
            ({ wins, draws, losses, verdict }) =>
              html`<td>${wins + draws + losses > 0 && html`${verdict} <small>${wins}–${draws}–${losses}</small>`}</td>`,
          )}
          <td>${team.note}</td>
        </tr>`,
      )}
    <//>
  </div>`;
}
