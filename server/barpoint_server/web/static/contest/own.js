// A team's own page.

import { html } from "../base/html.js";
import { teamLink } from "../base/links.js";
import { Empty, Missing, Section, badge, name, rating, useTitle } from "../base/parts.js";
import { useDocument } from "../base/reading.js";
import { MatchList } from "../match/list.js";
import { useEffect, useState } from "../vendor/preact.js";
import { Challenges } from "./challenges.js";
import { Deadline, Starters, useContest } from "./front.js";
import { FinalResult, Forfeits } from "./outcome.js";
import { SignIn } from "./sign-in.js";
import { UploadForm } from "./upload.js";
import { VersionOutput, Versions } from "./versions.js";

const REFRESH_MS = 5000;
const WAITING_MS = 400;

/** @param {ViewProps} props */
export function OwnPage(props) {
  const { session, filters } = props;
  if (!session.takes_teams)
    return html`<${Missing} error=${new Error("this server runs no contest")} />`;
  if (session.host)
    return html`<${Empty} what="You are the host, and have no team"><a href="#/host">To the host's page</a><//>`;
  if (!session.team) return html`<${SignIn} ...${props} />`;
  return html`<${Team} key=${session.team} team=${session.team} rival=${filters.challenge} />`;
}

/** @param {{ team: string, rival?: string }} props */
function Team({ team, rival }) {
  const { data: contest, error } = useContest();
  const { data: own } = useDocument("call/GetContest", { fields: {}, everyMs: REFRESH_MS });
  const [everyMs, setEveryMs] = useState(REFRESH_MS);
  /** @type {import("../base/reading.js").Reading<{ submissions: Submission[] }>} */
  const listed = useDocument("call/ListSubmissions", { fields: {}, everyMs });
  const [chosen, setChosen] = useState({ version: 0, isRepeat: false });
  const versions = listed.data?.submissions;
  const isWaiting = versions?.some((each) => each.status === "waiting");
  useEffect(() => setEveryMs(isWaiting ? WAITING_MS : REFRESH_MS), [isWaiting]);
  useTitle(team);
  if (!contest || !own || !versions) return html`<${Missing} error=${error ?? listed.error} />`;

  const areUploaded = contest.terms.entry === "upload";
  const isOpen = contest.status === "open";
  const shown = versions.find((each) => each.version === chosen.version) ?? versions.at(-1);
  const place = contest.ladder.find((bot) => bot.name === team);
  /** @param {Submission} submission */
  const uploaded = ({ version }) => {
    setChosen({ version, isRepeat: versions.some((each) => each.version === version) });
    listed.reload();
  };
  /** @param {number} version */
  const show = (version) => {
    setChosen({ version, isRepeat: false });
    document.querySelector(".trial")?.scrollIntoView({ block: "nearest" });
  };
  return html`<article class="own">
    <header class="title">
      <div>
        <h1>${name(team)}${own.withdrawn.includes(team) && badge("withdrawn", "bad")}</h1>
        <p>
          ${
            place
              ? html`Place ${place.rank} of ${contest.ladder.length} on the ladder · Elo ${rating(place)} · version ${place.version} plays`
              : "You have no version on the ladder."
          }
        </p>
        <${Deadline} at=${own.deadline} label="Your deadline" />
      </div>
      <div class="buttons"><a class="button" href=${teamLink(team)}>Your public page</a></div>
    </header>
    <${FinalResult} contest=${contest} team=${team} />
    ${place && html`<${Forfeits} team=${team} version=${place.version} />`}
    <div class="columns even">
      <div>
        <${Section} title=${areUploaded ? "Hand in a bot" : "Connect your bot"}>
          ${
            areUploaded
              ? html`<${UploadForm} team=${team} limits=${contest.upload} isOpen=${isOpen} done=${uploaded} />`
              : html`<${Empty} what="In this contest your bot runs on your own machine" command="barpoint bot mybot.py --server HOST:PORT --token TOKEN" />`
          }
        <//>
        ${
          areUploaded &&
          shown &&
          html`<${Section} class="trial" title="Build and trial">
          ${chosen.isRepeat && html`<p class="note">That is the same code as version ${chosen.version}, so it is that version again.</p>`}
          <${VersionOutput} version=${shown} />
        <//>`
        }
      </div>
      <div>
        ${
          versions.length
            ? html`<${Section} title="Versions">
              <${Versions} versions=${versions} areUploaded=${areUploaded} isOpen=${isOpen} show=${show} changed=${listed.reload} />
            <//>`
            : html`<${Section} title="Start from a bot that works"><${Starters} contest=${contest} /><//>`
        }
        ${
          place &&
          isOpen &&
          html`<${Section} title="Challenge a rival">
          <${Challenges} team=${team} ladder=${contest.ladder} open=${own.open_challenges} rival=${rival} />
        <//>`
        }
      </div>
    </div>
    <${Section} class="losses" title="Your latest losses">
      <${MatchList} filters=${{ bot: team, result: "lost", official: "1" }}><${Empty} what="You have lost no match" /><//>
      ${areUploaded && html`<p class="note">A replay shows you what your bot printed at each decision. No rival sees that.</p>`}
    <//>
  </article>`;
}
