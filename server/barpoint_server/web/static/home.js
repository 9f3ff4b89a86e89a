// The page of all matches: live boards, tournaments, and a list with its filters.

import { isPublished, query } from "./base/api.js";
import { onValues } from "./base/forms.js";
import { html } from "./base/html.js";
import { listLink, tournamentLink } from "./base/links.js";
import { Empty, Missing, Section, name, useTitle } from "./base/parts.js";
import { useDocument, useLive } from "./base/reading.js";
import { ENDING_LABELS } from "./base/words.js";
import { MatchList } from "./match/list.js";
import { LiveBoards } from "./match/live.js";
import { RoundsOf } from "./tournament/rounds.js";

const REFRESH_MS = 1500;

/** @param {ViewProps} props */
export function Home({ filters, session }) {
  /** @type {import("./base/reading.js").Reading<Index>} */
  const { data: index, error } = useDocument("index", { everyMs: REFRESH_MS });
  useTitle(undefined);
  if (!index) return html`<${Missing} error=${error} />`;
  const filtered = Object.values(filters).some(Boolean);
  const { tournament, bot, opponent } = filters;
  return html`
    <h1 class=${!tournament && "unseen"}>
      ${tournament ? html`<a href=${tournamentLink(tournament)}>${name(tournament)}</a>` : "Matches"}
    </h1>
    ${!filtered && !isPublished && html`<${AllLive} hints=${!session.contest} />`}
    ${!filtered && html`<${Tournaments} names=${index.tournaments} hints=${!session.contest} />`}
    ${tournament && bot && !opponent && html`<${RoundsOf} tournament=${tournament} bot=${bot} />`}
    <${Section} title=${filtered ? "Matches" : "Finished matches"}>
      <${FilterForm} index=${index} filters=${filters} />
      <${MatchList} filters=${filtered ? filters : { ending: "finished" }} paged>
        ${
          filtered
            ? html`<${Empty} what="No match fits">Check the bot's name, or clear the filters.<//>`
            : html`<${Empty} what="No match has finished yet" command=${!session.contest && "barpoint demo"}>
              ${!session.contest && "To see a few, run:"}
            <//>`
        }
      <//>
    <//>`;
}

/** @param {{ hints: boolean }} props */
function AllLive({ hints }) {
  const command = "barpoint match backgammon search greedy --points 7";
  return html`<${Section} title="Live">
    <${LiveBoards} live=${useLive()}>
      <${Empty} what="No match is running" command=${hints && command}>
        One appears here as soon as it starts.${hints && " Try:"}
      <//>
    <//>
  <//>`;
}

/** @param {{ names: string[], hints: boolean }} props */
function Tournaments({ names, hints }) {
  if (!names.length && !hints) return null;
  return html`<${Section} title="Tournaments">
    ${
      names.length
        ? html`<ul class="chips">
          ${names.map((each) => html`<li><a href=${tournamentLink(each)}>${name(each)}</a></li>`)}
        </ul>`
        : html`<${Empty} what="No tournament yet" command="barpoint tournament run cup.toml">
          Describe one in a file, then run:
        <//>`
    }
  <//>`;
}

/** @param {{ index: Index, filters: Filters }} props */
function FilterForm({ index, filters }) {
  /** @type {(key: string, label: string, options: string[][]) => Markup} */
  const choice = (key, label, options) => html`<label>
    ${label}
    <select name=${key}>
      ${[["", "Any"], ...options].map(
        ([value, text]) =>
          html`<option value=${value} defaultSelected=${value === filters[key]}>${text}</option>`,
      )}
    </select>
  </label>`;
  const submit = onValues((values) => {
    const result = values.bot.trim() && values.result;
    location.hash = listLink({ ...filters, ...values, result, before: "" });
  });
  const endings = index.endings.map((ending) => [ending, ENDING_LABELS[ending] ?? ending]);
  return html`<form class="filters" onSubmit=${submit}>
    <label>
      Bot
      <input name="bot" defaultValue=${filters.bot} maxlength="80" placeholder="Its whole name" />
    </label>
    ${choice("result", "Its result", [
      ["won", "won"],
      ["lost", "lost"],
      ["drawn", "drawn"],
    ])}
    ${choice("variant", "Variant", Object.entries(index.variants))}
    ${choice("ending", "Ending", [["unfinished", "still running"], ...endings])}
    <button>Filter</button>
    ${
      query(filters) &&
      html`<p>
      ${filters.opponent && html`Against ${name(filters.opponent)} · `}
      ${filters.official && "Without casual matches · "}
      ${filters.round && `Round ${filters.round} · `}
      <a href=${listLink()}>Clear</a>
    </p>`
    }
  </form>`;
}
