// Who plays whom in each round, what is being played, and who is awaited.

import { query } from "../base/api.js";
import { onValue } from "../base/forms.js";
import { html } from "../base/html.js";
import { amendAddress, listLink, matchLink, tournamentLink } from "../base/links.js";
import { Empty, Section, Table, badge, figure, joined, name } from "../base/parts.js";
import { useDocument } from "../base/reading.js";
import { counted, score } from "../base/words.js";
import { useState } from "../vendor/preact.js";
import { withdrawal } from "./standings.js";

const REFRESH_MS = 1000;

/**
 * It also waits for one that does not exist yet.
 * @param {string} tournament
 * @returns {{ standings?: Standings, progress?: Progress, error?: import("../base/api.js").ApiError }}
 */
export function useTournament(tournament) {
  const [asked, everyMs] = [query({ tournament }), REFRESH_MS];
  const { data: standings, error } = useDocument(
    `standings${query({ tournament, may_be_old: 1 })}`,
    {
      everyMs,
      streamed: "standings",
    },
  );
  const isOver = standings?.status === "finished";
  const { data: progress } = useDocument(standings && !isOver ? `progress${asked}` : null, {
    everyMs,
  });
  return { standings, progress, error };
}

/**
 * The first that has a match left to play, or else the last. 0 until one is paired.
 * @param {Standings} standings
 */
export function currentRound({ rounds }) {
  return rounds.find(({ ties }) => ties.some((tie) => tie.remaining))?.number ?? rounds.length;
}

/**
 * Long ties that are all paired at the start take turns, so that no round is the current one.
 * @param {Standings} standings
 */
export function roundsOverlap({ format, matches_per_tie }) {
  return ["round-robin", "gauntlet"].includes(format) && matches_per_tie > 2;
}

/** @type {(standings: Standings, progress?: Progress) => string[]} */
export const awaited = (standings, progress) => {
  const due = standings.rounds.flatMap(({ ties }) => ties.filter((tie) => tie.remaining));
  const needed = new Set(due.flatMap((tie) => tie.bots));
  return progress?.refereed ? progress.absent.filter((bot) => needed.has(bot)) : [];
};

/** @param {{ standings: Standings, progress?: Progress, linked: number }} props */
export function Rounds({ standings, progress, linked }) {
  const [chosen, setChosen] = useState(linked);
  const { rounds, round_count: count } = standings;
  const current = currentRound(standings);
  const round = rounds[chosen - 1] ?? rounds[current - 1];
  if (!round) return html`<${Empty} what="No round is paired yet" />`;
  const choose = onValue((number) => {
    setChosen(Number(number));
    amendAddress(tournamentLink(standings.name, { round: number }));
  });
  const now = progress && !roundsOverlap(standings) && current;
  const absent = awaited(standings, progress);
  const elsewhere = (progress?.running ?? []).filter((match) => match.round !== round.number);
  const running = listLink({ tournament: standings.name, ending: "unfinished" });
  return html`
    <div class="filters">
      <select aria-label="Round" value=${round.number} onChange=${choose}>
        ${rounds.map(
          ({ number }) =>
            html`<option value=${number}>Round ${number} of ${count}${number === now && " (now)"}</option>`,
        )}
      </select>
      ${elsewhere.length > 0 && html`<p><a href=${running}>${counted(elsewhere.length, "match")} running in other rounds</a></p>`}
    </div>
    ${progress?.refereed === false && html`<p class="ruled">No referee is running this tournament just now.</p>`}
    ${absent.length > 0 && html`<p class="ruled awaited">Waiting for ${joined(absent.map(name))} to connect.</p>`}
    <div class="tall"><${Pairings} standings=${standings} progress=${progress} rounds=${[round]} /></div>`;
}

/**
 * One bot's ties, for its own list of matches.
 * @param {{ tournament: string, bot: string }} props
 */
export function RoundsOf({ tournament, bot }) {
  const { standings, progress } = useTournament(tournament);
  const { data: spelt } = useDocument(`matches${query({ tournament, bot })}`);
  const own = standings?.bots.find((each) => [bot, spelt?.bot].includes(each.name));
  if (!standings || !own) return null;
  const rounds = standings.rounds.map(({ number, ties, byes }) => ({
    number,
    ties: ties.filter((tie) => tie.bots.includes(own.name)),
    byes: byes.filter((each) => each === own.name),
  }));
  const title = html`${name(own.name)}: place ${own.rank} of ${standings.bots.length}, with a score of ${score(own.score)}${withdrawal(own)}`;
  return html`<${Section} title=${title}><div class="tall"><${Pairings} ...${{ standings, progress, rounds }} /></div><//>`;
}

/** @param {{ standings: Standings, progress?: Progress, rounds: Round[] }} props */
function Pairings({ standings, progress, rounds }) {
  const tournament = standings.name;
  const bots = new Map(standings.bots.map((bot) => [bot.name, bot]));
  const absent = new Set(awaited(standings, progress));
  /** @param {string} bot */
  const entrant = (bot) =>
    html`<td><a href=${listLink({ tournament, bot })}>${name(bot)}</a>${withdrawal(bots.get(bot))}</td>`;
  /** @type {(tie: Tie, round: number) => Markup} */
  const state = ({ bots: pair, remaining }, round) => {
    const running = (progress?.running ?? []).filter(
      (match) => match.round === round && pair.every((bot) => match.bots.includes(bot)),
    );
    if (running.length) {
      return joined(
        running.map((match) => html`<a href=${matchLink(match.match_id)}>playing now</a>`),
      );
    }
    const missing = pair.filter((bot) => absent.has(bot));
    if (remaining && missing.length)
      return badge(["waiting for ", joined(missing.map(name), " and ")], "bad");
    return html`<span class="muted">${remaining ? `${remaining} to play` : "over"}</span>`;
  };
  /** @param {Round} round */
  const rows = ({ number, ties, byes }) => [
    ties.map((tie) => {
      const href = listLink({ tournament, round: number, bot: tie.bots[0], opponent: tie.bots[1] });
      return html`<tr>
        ${figure(number)}${entrant(tie.bots[0])}
        <td class="result"><a href=${href}>${tie.scores.map(score).join("–")}</a></td>
        ${entrant(tie.bots[1])}
        <td>${state(tie, number)}</td>
      </tr>`;
    }),
    byes.map(
      (bot) =>
        html`<tr>${figure(number)}${entrant(bot)}<td class="result">bye</td><td /><td /></tr>`,
    ),
  ];
  const headings = [
    "#Round",
    "Bot",
    html`<th scope="col" class="result">Score</th>`,
    "Opponent",
    "State",
  ];
  return html`<${Table} label="Pairings" class="pairings" headings=${headings}>${rounds.map(rows)}<//>`;
}
