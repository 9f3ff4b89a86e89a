// The page of one tournament.

import { isPublished } from "../base/api.js";
import { html } from "../base/html.js";
import { listLink, showLink } from "../base/links.js";
import { Missing, Section, name, useTitle } from "../base/parts.js";
import { useDocument } from "../base/reading.js";
import { counted, decisionLimit, dotted, ruleOptions } from "../base/words.js";
import { RulingForm, rulingsOnTournament } from "../host/rulings.js";
import { useMemo } from "../vendor/preact.js";
import { Bracket, Crosstable } from "./crosstable.js";
import { Rounds, useTournament } from "./rounds.js";
import { RulingsTable, StandingsTable, Winners, progressText } from "./standings.js";

/** @param {ViewProps} props */
export function TournamentPage({ parts: [tournament = ""], filters, session }) {
  const { standings, progress, error } = useTournament(tournament);
  /** @type {import("../base/reading.js").Reading<Index>} */
  const { data: index } = useDocument("index");
  useTitle(tournament);
  // These are large, and the progress changes far more often.
  const [table, crosstable] = useMemo(() => {
    const Grid = standings?.format === "knockout" ? Bracket : Crosstable;
    return [StandingsTable, Grid].map((Part) => html`<${Part} standings=${standings} />`);
  }, [standings]);
  if (!standings || !index) return html`<${Missing} error=${error} />`;
  const { format, comparison, sprt, rulings } = standings;
  const terms = [
    index.variants[standings.variant],
    ...ruleOptions(standings.rules),
    format,
    `clock ${standings.clock}`,
    standings.openings && `a book of ${counted(standings.openings, "position")}`,
    standings.same_dice && "the same dice for all",
    decisionLimit(standings.max_decisions),
    progressText(standings),
  ];
  const record = `record/tournament-${index.tournaments.indexOf(standings.name)}.json`;
  const rounds = html`<${Section} title="Rounds">
    <${Rounds} standings=${standings} progress=${progress} linked=${Number(filters.round)} />
  <//>`;
  const isOver = standings.status === "finished";
  return html`<article class="tournament">
    <header class="title">
      <div><h1>${name(standings.name)}</h1><p>${dotted(terms)}</p></div>
      <div class="buttons">
        ${isPublished && html`<a class="button" href=${record}>Plan and rulings</a>`}
        <a class="button" href=${listLink({ tournament })}>Matches</a>
        <a class="button primary" href=${showLink(tournament)}>Full-screen view</a>
      </div>
    </header>
    ${(!comparison || session.contest) && html`<${Winners} standings=${standings} />`}
    ${
      comparison &&
      html`<div class="verdict">
      <strong>${comparison.conclusion}</strong>
      ${
        sprt &&
        html`<p>
        SPRT ${sprt.e0} v ${sprt.e1}: LLR ${sprt.llr.toFixed(2)} after ${sprt.pairs} pairs; it stops at ±${sprt.upper_bound.toFixed(2)}.
      </p>`
      }
    </div>`
    }
    ${!isOver && rounds}
    ${format === "knockout" && html`<${Section} title="Bracket">${crosstable}<//>`}
    <${Section} title="Standings">${table}<//>
    ${isOver && rounds}
    ${
      rulings.length > 0 &&
      html`<${Section} title="Rulings">
      <${RulingsTable} rulings=${rulings} linked=${Number(filters.ruling)} />
    <//>`
    }
    ${
      session.host &&
      session.referee &&
      html`<${Section} title="Make a ruling">
      <div class="panel"><${RulingForm} kinds=${rulingsOnTournament(standings)} /></div>
    <//>`
    }
    ${format !== "knockout" && html`<${Section} title="Crosstable">${crosstable}<//>`}
  </article>`;
}
