// A person's seat in a match. The server says what may be done next, so this knows no rules.

import { ApiError, get, query, send, sleep } from "../base/api.js";
import { Confirm, Failure, useAction, useDraft } from "../base/forms.js";
import { html } from "../base/html.js";
import { matchLink } from "../base/links.js";
import { Guide, Missing, name, useTitle } from "../base/parts.js";
import { useSignal } from "../base/reading.js";
import { dotted, matchLength, ruleOptions } from "../base/words.js";
import { useMatch } from "../match/following.js";
import { MoveList } from "../match/moves.js";
import { endOf, startOf, usePlayback } from "../match/playback.js";
import { Stage } from "../match/stage.js";
import { bySeat, winnerOf } from "../match/timeline.js";
import { useState } from "../vendor/preact.js";
import { Choices, offersOf } from "./turn.js";

const PACE_MS = 1100;
const LOOK_AGAIN_MS = 100;

/**
 * The choices had it, and are gone.
 * @param {HTMLElement | null} element
 */
const takeFocus = (element) => void element?.focus({ preventScroll: true });

/** @param {{ id: string }} props */
export function SeatPage({ id }) {
  const { match, turn, error } = useMatch(id);
  useTitle("Your match");
  return match
    ? html`<${Seated} match=${match} turn=${turn} />`
    : html`<${Missing} error=${error} />`;
}

/**
 * The decision that is open after the log's last event, with the moves that were picked so far.
 * @param {WholeMatch} match
 */
function useDecision(match) {
  const [id, length, isOver] = [match.match_id, match.entries.length, Boolean(endOf(match))];
  const [seat, setSeat] = useState(/** @type {Seat | null} */ (null));
  const [answered, setAnswered] = useState(0);
  const [kept, keep] = useDraft(`picks in ${id}`);
  // The server forgets a seat when its match ends, which may be before the end is shown.
  const [held, hold] = useDraft(`seat in ${id}`);
  const [seq = "", picks = ""] = kept.split(":");
  useSignal(
    async (signal) => {
      while (!isOver) {
        /** @type {Seat | null} */
        const now = await get(`seat${query({ seq, picks })}`, signal).catch((error) => {
          if (error instanceof ApiError) keep("");
          return null;
        });
        if (signal.aborted) return;
        if (now) setSeat(now);
        if (now?.match_id === id) hold("held");
        if (now && (now.match_id !== id || (now.decision?.seq ?? 0) > answered)) return;
        await sleep(now ? LOOK_AGAIN_MS : 10 * LOOK_AGAIN_MS, signal);
      }
    },
    [length, kept, answered, isOver],
  );
  const open = seat?.match_id === id && !isOver ? seat.decision : null;
  const decision = open && open.seq > answered ? open : null;
  const isCurrent = decision?.picks.join(" ") === (Number(seq) === decision?.seq ? picks : "");
  return {
    decision,
    isSeated: Boolean(held) || (!seat && !isOver),
    /** @param {number[]} now */
    setPicks: (now) => isCurrent && keep(`${decision?.seq}:${now.join(" ")}`),
    /** @param {{ index?: number, action?: string }} choice an index goes by the moves picked */
    async answer(choice) {
      if (!decision || !(isCurrent || choice.action)) return;
      await send("seat/answer", { match_id: id, seq: decision.seq, ...choice });
      setAnswered(decision.seq);
    },
  };
}

/** @param {{ match: WholeMatch, turn: Turn | null }} props */
function Seated({ match, turn }) {
  const playback = usePlayback(match, { linked: endOf(match) ? Infinity : 0, paceMs: PACE_MS });
  const { decision: open, isSeated, setPicks, answer } = useDecision(match);
  const [selected, select] = useState(/** @type {Place | null} */ (null));
  const [resigning, setResigning] = useState(false);
  const [played, setPlayed] = useState(/** @type {Decision | null} */ (null));
  const { seq, moment, isAtEnd } = playback;
  const sending = useAction(async (/** @type {object} */ choice) => {
    await answer(choice);
    setPlayed(open);
  });
  const [started, ended] = [startOf(match), isAtEnd ? endOf(match) : undefined];
  const decision = open && seq >= open.seq && isAtEnd ? open : null;
  /** @param {number[]} picks */
  const pick = (picks) => {
    select(null);
    setPicks(picks);
  };
  // A play that has been sent stays on the board until its event comes.
  const shown = decision ?? (played?.seq === seq ? played : null);
  const move =
    shown?.made.length && moment.sides
      ? { key: shown.picks.join(), before: moment.sides }
      : undefined;
  const board = {
    seat: decision ? 0 : moment.seat,
    ...(shown && move && { sides: bySeat(shown.position, 0), move }),
    ...(played && moment.move?.key === played.seq + 1 && !move && { move: null }),
    ...(decision && moment.seat !== 0 && { dice: null }),
    offers: decision ? offersOf(decision, selected, select, pick) : [],
  };
  const again = query({ opponent: started.bots[1], variant: started.variant });
  return html`<article class="viewer seat" data-seq=${seq}>
    <header>
      <h1>${isSeated ? "You" : name(started.bots[0])}<span> v </span>${name(started.bots[1])}</h1>
      <p>${dotted([match.title, ...ruleOptions(match.options), matchLength(started.points), "unrated", isSeated && "you have the light checkers"])}</p>
    </header>
    <section><${Stage} match=${match} playback=${playback} turn=${turn} board=${board} /></section>
    <div class="side">
      <div class="panel turn">
        ${
          ended
            ? html`<p role="status"><strong>${isSeated && ["You won!", "You lost."][winnerOf(ended) ?? -1]}</strong> ${match.entries[seq - 1].text}.</p>
              <div class="buttons">
                <a class="button primary" ref=${takeFocus} href="#/play${again}">Play again</a>
                <a class="button" href=${matchLink(match.match_id)}>Replay it</a>
              </div>`
            : isSeated
              ? html`<${Choices} ...${{ decision, moment, selected, select, pick }} answer=${sending.run} opponent=${started.bots[1]} resign=${() => setResigning(true)} />`
              : html`<p role="status">This is not your seat. <a href=${matchLink(match.match_id)}>Watch the match</a></p>`
        }
        <${Failure} error=${sending.error} />
      </div>
      <${MoveList} match=${match} seq=${seq} through=${seq} />
    </div>
    <footer><${Guide} game=${match} open /></footer>
    ${
      resigning &&
      html`<${Confirm} action="Resign the match" work=${() => answer({ action: "resign" })} close=${() => setResigning(false)}>
      <h2>Resign?</h2><p>You lose the whole match.</p>
    <//>`
    }
  </article>`;
}
