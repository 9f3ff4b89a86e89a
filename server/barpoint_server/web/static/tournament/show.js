// For a projector. It follows a tournament by itself, from before its start to its winner.

import { get, query, sleep } from "../base/api.js";
import { html } from "../base/html.js";
import { tournamentLink } from "../base/links.js";
import { Empty, badge, joined, name, useTitle } from "../base/parts.js";
import { useSignal } from "../base/reading.js";
import { score } from "../base/words.js";
import { useMatch } from "../match/following.js";
import { endOf, startOf, usePlayback } from "../match/playback.js";
import { Narration, Stage } from "../match/stage.js";
import { useEffect, useRef, useState } from "../vendor/preact.js";
import { awaited, currentRound, roundsOverlap, useTournament } from "./rounds.js";
import { Winners, progressText, ranked, withdrawal } from "./standings.js";

const PACE_MS = 450;
const LONGEST_REPLAY_MS = 60_000;
const RESULT_MS = 4000;
const LOOK_AGAIN_MS = 1000;
const AWAITED_NAMED = 4;
const SCROLL_MS = 7000;

/** @param {ViewProps} props */
export function Projector({ parts: [tournament = ""] }) {
  const { standings, progress, error } = useTournament(tournament);
  const [turns, setTurns] = useState(0);
  const next = () => setTurns((count) => count + 1);
  const current = standings ? currentRound(standings) : 0;
  const round = standings && roundsOverlap(standings) ? null : current;
  const isOver = standings?.status === "finished";
  const shown = useNextMatch(tournament, round, turns);
  useTitle(tournament);
  const absent = standings ? awaited(standings, progress) : [];
  const notYet =
    error?.status === 404 ? "The tournament has not begun" : "No match has started yet";
  const fullScreen = () =>
    document.fullscreenElement
      ? document.exitFullscreen()
      : document.documentElement.requestFullscreen();
  return html`<article class="show">
    <section>
      ${
        shown
          ? html`<${Screen} key=${shown.key} id=${shown.id} over=${next} />`
          : html`<${Empty} what=${notYet}>The first match appears here as soon as it starts.<//>`
      }
    </section>
    <div class="side">
      <h1>${name(tournament)}</h1>
      ${standings && html`<${Winners} standings=${standings} />`}
      ${
        standings &&
        html`<p>
          ${!isOver && Boolean(round) && `Round ${round} of ${standings.round_count} · `}${progressText(standings)}
        </p>
        ${absent.length > 0 && html`<p class="awaited">Waiting for ${joined(absent.slice(0, AWAITED_NAMED).map(name))}${absent.length > AWAITED_NAMED && ` and ${absent.length - AWAITED_NAMED} more`}</p>`}
        <${Places} standings=${standings} />`
      }
      <div class="buttons">
        <button onClick=${next}>Next match</button>
        ${document.fullscreenEnabled && html`<button onClick=${fullScreen}>Full screen</button>`}
        <a class="button" href=${tournamentLink(tournament)}>Leave</a>
      </div>
    </div>
  </article>`;
}

/**
 * A match of the current round: one that is running if there is one, and else those not yet shown.
 * A new round cuts a replay short. While that round has no match, the one before stands in.
 * @param {string} tournament
 * @param {number | null} round null for any
 * @param {number} turns it chooses again when this changes
 */
function useNextMatch(tournament, round, turns) {
  const [shown, setShown] = useState(/** @type {{ id: string, key: number } | null} */ (null));
  const { current: seen } = useRef(/** @type {string[]} */ ([]));
  useSignal(
    async (signal) => {
      /** @type {(number: number | null, ending: string) => Promise<string[]>} */
      const ids = async (number, ending) => {
        const path = `matches${query({ tournament, round: number, ending })}`;
        /** @type {MatchPage | null} */
        const page = number !== 0 ? await get(path, signal).catch(() => null) : null;
        const played = page?.matches.filter((match) => match.ended?.ending !== "ENDING_NO_SHOW");
        return played?.map((match) => match.match_id).reverse() ?? [];
      };
      /** @param {string[]} among */
      const show = (among) => {
        const [id] = among.toSorted(
          (one, other) => seen.lastIndexOf(one) - seen.lastIndexOf(other),
        );
        if (!id || signal.aborted) return;
        seen.splice(0, seen.push(id) - 100);
        setShown({ id, key: Math.random() });
      };
      for (let isFirst = true; ; isFirst = false) {
        const running = await ids(round, "unfinished");
        const finished = running.length ? [] : await ids(round, "finished");
        if (running.length || finished.length) return show([...running, ...finished]);
        if (isFirst && round) show(await ids(round - 1, "finished"));
        await sleep(LOOK_AGAIN_MS, signal);
      }
    },
    [round, turns],
  );
  return shown;
}

/** @param {{ id: string, over: () => void }} props */
function Screen({ id, over }) {
  const { match, turn, error } = useMatch(id);
  useSignal((signal) => error && sleep(RESULT_MS, signal).then(over), [error]);
  return match ? html`<${Playing} ...${{ match, turn, over }} />` : null;
}

/** @param {{ match: WholeMatch, turn: Turn | null, over: () => void }} props */
function Playing({ match, turn, over }) {
  const paceMs = endOf(match)
    ? Math.min(PACE_MS, LONGEST_REPLAY_MS / match.entries.length)
    : PACE_MS;
  const playback = usePlayback(match, { plays: true, paceMs });
  const [isLive] = useState(!endOf(match));
  const isDone = playback.isAtEnd && Boolean(endOf(match));
  useSignal((signal) => isDone && sleep(RESULT_MS, signal).then(over), [isDone]);
  const ruling = match.rulings.at(-1);
  return html`<p class="playing">
      ${badge(isLive ? "Live" : "Replay", isLive ? "good" : "")} of round ${startOf(match).round}
      ${ruling && badge(`Ruled: ${ruling.text}`, "ruled")}
    </p>
    <${Stage} match=${match} playback=${playback} turn=${turn} />
    <${Narration} entry=${match.entries[playback.seq - 1]} />`;
}

/**
 * All of them. If they do not fit, they come a screenful at a time.
 * @param {{ standings: Standings }} props
 */
function Places({ standings }) {
  const list = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => {
    const timer = setInterval(() => {
      const box = /** @type {HTMLElement} */ (list.current);
      const isAtEnd = box.scrollTop + box.clientHeight >= box.scrollHeight - 2;
      box.scrollTo({ top: isAtEnd ? 0 : box.scrollTop + 0.85 * box.clientHeight });
    }, SCROLL_MS);
    return () => clearInterval(timer);
  }, []);
  const isByScore = standings.format !== "knockout";
  return html`<ol class="places ${standings.bots.length > 12 ? "many" : ""}" ref=${list} tabindex="0" aria-label="Standings">
    ${ranked(standings).map(
      (bot) => html`<li key=${bot.name}>
        <span class="muted">${bot.rank}</span>
        <span>${name(bot.name)}${withdrawal(bot)}</span>
        <strong>${isByScore && score(bot.score)}</strong>
      </li>`,
    )}
  </ol>`;
}
