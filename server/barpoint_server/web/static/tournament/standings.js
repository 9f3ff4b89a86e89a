// A tournament's table, and the host's rulings on it.

import { html } from "../base/html.js";
import { listLink, matchLink } from "../base/links.js";
import { Table, badge, figure, intervals, joined, minor, name, rating } from "../base/parts.js";
import { counted, score, signed, when } from "../base/words.js";
import { useEffect, useRef } from "../vendor/preact.js";

/** @type {Record<string, string[]>} */
const TIE_BREAKS = {
  opponents_score: ["Opp.", "the sum of its opponents' scores"],
  lead_among_level: ["Level", "its lead in wins over those that it is level with"],
  lead_in_points: ["Lead", "its lead in points over all its opponents"],
};
const MATCHES_LINKED = 12;

/** @param {Standings} standings */
export const ranked = ({ bots }) => bots.toSorted((one, other) => one.rank - other.rank);

/** @param {Standing | undefined} bot */
export const withdrawal = (bot) => bot?.withdrawn && badge("withdrawn", "bad");

/** @param {number | null | undefined} points */
const pointsText = (points) => (typeof points === "number" ? signed(points, 2) : "–");

/** @param {Standing} bot */
const withoutLuck = (bot) => ({
  elo: bot.adjusted_elo ?? null,
  elo_low: bot.adjusted_elo_low ?? null,
  elo_high: bot.adjusted_elo_high ?? null,
});

/** @param {Standings} standings */
export function progressText({ status, matches, remaining, sprt }) {
  if (status === "finished") return `finished after ${counted(matches, "match")}`;
  const played = sprt
    ? counted(matches, "match")
    : `${matches.toLocaleString("en")} of ${counted(matches + remaining, "match")}`;
  return `${played} played${status === "paused" ? " · paused" : ""}`;
}

/** @param {{ standings: Standings }} props */
export function Winners({ standings }) {
  const first = standings.bots.filter((bot) => bot.rank === 1).map((bot) => name(bot.name));
  if (standings.status !== "finished") return null;
  return html`<p class="winners" role="status">${first.length > 1 ? "Winners" : "Winner"}: ${joined(first)}</p>`;
}

/** @param {{ standings: Standings }} props */
export function StandingsTable({ standings }) {
  const { bots, endings, max_decisions, luck } = standings;
  const interval = intervals(bots);
  const breaks =
    bots.length > 2 ? Object.keys(bots[0].tie_breaks).filter((key) => key in TIE_BREAKS) : [];
  /** @param {Markup} content */
  const small = (content) => html`<td class="figure minor">${content}</td>`;
  const headings = [
    ...["#", "Bot", "#Score"],
    ...breaks.map((key) => minor(TIE_BREAKS[key][0], TIE_BREAKS[key][1])),
    ...["Wins", "Draws", "Losses"].map((text) => minor(text)),
    minor("Forfeits", "Losses by time, illegal answers, a crash or absence"),
    ...[minor("Points a game"), "#Elo", "95% interval"],
    ...(luck ? [minor("Points, no luck"), "#Elo, no luck"] : []),
  ];
  /** @param {Standing} bot */
  const row = (bot) => html`<tr key=${bot.name} class=${bot.withdrawn && "withdrawn"}>
    ${figure(bot.rank)}
    <th scope="row">
      <a href=${listLink({ tournament: standings.name, bot: bot.name })} title=${bot.digest && `Code ${bot.digest.slice(0, 8)}`}>
        ${name(bot.name)}
      </a>
      ${bot.replaced && badge("replaced")}${bot.failure && badge("failed", "bad")}${withdrawal(bot)}
    </th>
    ${figure(html`<strong>${score(bot.score)}</strong><small class="instead">${breaks.map((key) => score(bot.tie_breaks[key])).join(" ")}</small>`)}
    ${breaks.map((key) => small(score(bot.tie_breaks[key])))}
    ${[bot.wins, bot.draws, bot.losses, bot.forfeit_losses].map(small)}
    ${small(pointsText(bot.points_per_game))}
    ${figure(rating(bot))}
    <td>${interval(bot)}</td>
    ${luck && [small(pointsText(bot.adjusted_points_per_game)), figure(rating(withoutLuck(bot)))]}
  </tr>`;
  const notes = [
    breaks.length > 0 &&
      `Ties are broken by ${breaks.map((key) => `${TIE_BREAKS[key][1]} (${TIE_BREAKS[key][0]})`).join(", then ")}.`,
    ...bots.map(
      (bot) =>
        bot.replaced &&
        html`The code of ${name(bot.name)} was replaced midway, by ${bot.digest?.slice(0, 8)}.`,
    ),
    ...bots.map((bot) => bot.failure),
    ...Object.entries(standings.clock_for).map(
      ([bot, clock]) => html`${name(bot)} has its own clock, ${clock}.`,
    ),
    ...Object.entries(standings.late_entrants).map(
      ([bot, round]) => html`${name(bot)} entered late, in round ${round}.`,
    ),
    standings.extended_from &&
      `It was extended, from ${counted(standings.extended_from, "match")} a tie to ${standings.matches_per_tie}.`,
    luck && html`${name(luck.judge)} judged the luck. Scores and ranks are as played.`,
    endings.max_decisions &&
      `${counted(endings.max_decisions, "match")} ended in a game that was drawn, as it was not over after ${counted(max_decisions, "decision")}.`,
  ];
  return html`<${Table} label="Standings" class="standings" headings=${headings}>
      ${ranked(standings).map(row)}
    <//>
    ${notes.filter(Boolean).map((note) => html`<p class="note">${note}</p>`)}`;
}

/** @param {{ rulings: Ruling[], linked?: number }} props `linked` is the number of one to show */
export function RulingsTable({ rulings, linked }) {
  const current = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => current.current?.scrollIntoView({ block: "center" }), [linked]);
  const hasReasons = rulings.some((ruling) => ruling.reason !== undefined);
  /** @type {(ruling: Ruling, index: number) => Markup} */
  const row = ({ at, text, reason, match_ids: ids }, index) => {
    const links = ids.map((id) => html`<a href=${matchLink(id)}>${id}</a>`);
    const isLinked = index + 1 === linked;
    return html`<tr ref=${isLinked ? current : undefined} aria-current=${isLinked}>
      <td class="time">${when(at)}</td>
      <td dir="auto">${text}</td>
      ${hasReasons && html`<td dir="auto">${reason}</td>`}
      <td>
        ${
          ids.length > MATCHES_LINKED
            ? html`<details><summary>${counted(ids.length, "match")}</summary>${joined(links)}</details>`
            : joined(links)
        }
      </td>
    </tr>`;
  };
  const headings = ["When", "Ruling", hasReasons && "Reason", "Matches"];
  return html`<${Table} label="Rulings" class="rulings" headings=${headings}>${rulings.map(row)}<//>`;
}
