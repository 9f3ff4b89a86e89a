// Which event of a log is shown, and moving on from it. The log may still be growing.

import { useEffect, useMemo, useRef, useState } from "../vendor/preact.js";
import { firstMoment, momentAfter } from "./timeline.js";

const EVENTS_FOR_A_SKIP = 20; // that far behind a live match, it leaves events out

/** @typedef {ReturnType<typeof usePlayback>} Playback */

/** @param {WholeMatch} match */
export const startOf = (match) => /** @type {Started} */ (match.entries[0].event.match_started);

/** @param {WholeMatch} match */
export const endOf = (match) => match.entries.at(-1)?.event.match_ended;

/** @param {LogEvent} event */
const beatsOf = (event) => (event.game_ended ? 2 : event.acted ? 1 : event.presence ? 0.1 : 0.5);

/** @param {WholeMatch} match */
function useMoments(match) {
  const [started, { entries, unanswered }] = [startOf(match), match];
  /** @type {import("./timeline.js").Moment[]} */
  const moments = useMemo(() => [], [unanswered]);
  for (const entry of entries.slice(moments.length)) {
    moments.push(momentAfter(moments.at(-1) ?? firstMoment(started), entry, started, unanswered));
  }
  return moments;
}

/**
 * A running match is followed: the further behind the board is, the faster it goes.
 * @param {WholeMatch} match
 * @param {{ linked?: number, plays?: boolean, paceMs?: number }} start
 */
export function usePlayback(match, { linked = 0, plays = false, paceMs: firstPace = 700 }) {
  const [moments, length, ended] = [useMoments(match), match.entries.length, endOf(match)];
  const firstBoard = moments.findIndex((moment) => moment.sides) + 1 || length;
  const [paceMs, setPace] = useState(firstPace);
  const [{ seq, mode, seen }, setState] = useState(() => {
    const follows = !ended && !linked;
    return {
      seq: Math.min(follows ? length : linked || firstBoard, length),
      mode: follows ? "following" : plays ? "playing" : "paused",
      seen: ended ? Infinity : length, // what comes later is not given away
    };
  });
  const latest = useRef({ length, shownAt: 0 });
  latest.current.length = length;

  /** @type {(to: (seq: number) => number, newMode?: string) => void} */
  const move = (to, newMode) =>
    setState((old) => {
      const now = Math.min(Math.max(to(old.seq), 1), latest.current.length);
      latest.current.shownAt = performance.now();
      return { seq: now, mode: newMode ?? old.mode, seen: Math.max(old.seen, now) };
    });

  const isAtEnd = seq === length;
  useEffect(() => {
    if (mode === "paused") return undefined;
    if (isAtEnd) {
      if (ended || mode === "playing") move((at) => at, ended ? "paused" : "following");
      return undefined;
    }
    const behind = () => (mode === "following" ? latest.current.length - seq : 1);
    const dwellMs = (beatsOf(match.entries[seq - 1].event) * paceMs) / behind();
    const step = () => move(() => seq + 1 + Math.floor(behind() / EVENTS_FOR_A_SKIP));
    const timer = setTimeout(step, latest.current.shownAt + dwellMs - performance.now());
    return () => clearTimeout(timer);
  }, [seq, mode, paceMs, isAtEnd, Boolean(ended)]);

  return {
    ...{ seq, length, mode, moments, firstBoard, paceMs, setPace, isAtEnd },
    moment: moments[seq - 1],
    seen: Math.min(seen, length),
    jump: (/** @type {number} */ to) => move(() => to, "paused"),
    step: (/** @type {number} */ by) => move((at) => at + by, "paused"),
    toEnd: () => move(() => Infinity, ended ? "paused" : "following"),
    toggle() {
      if (mode !== "paused") move((at) => at, "paused");
      else move((at) => (ended && isAtEnd ? firstBoard : at), "playing");
    },
  };
}
