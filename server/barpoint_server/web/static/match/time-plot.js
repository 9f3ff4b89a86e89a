// The time that each decision took: seat 1's above the line and seat 0's below, as on the board.

import { html } from "../base/html.js";
import { seatMark } from "../base/parts.js";
import { duration } from "../base/words.js";
import { useMemo } from "../vendor/preact.js";
import { Plot, xOf } from "./plot.js";

/** @param {{ decisions: Unanswered[], length: number, seq: number, pick: (seq: number) => void }} props */
export function TimePlot({ decisions, length, seq, pick }) {
  const longest = decisions.reduce((most, each) => Math.max(most, each.thinking_ms), 0);
  const bars = useMemo(() => {
    const width = Math.min(Math.max(1400 / length, 1), 14);
    /** @param {Unanswered} decision */
    const bar = ({ seq: at, seat, thinking_ms }) => {
      const height = Math.max(1, (48 * thinking_ms) / longest) * (seat ? -1 : 1);
      return `M${xOf(at, length) - width / 2} 0v${height}h${width}V0z`;
    };
    return [0, 1].map((seat) => {
      const own = decisions.filter((each) => each.seat === seat && each.thinking_ms);
      return html`<path class="bars-${seat}" d=${own.map(bar).join("")} />`;
    });
  }, [decisions, length]);
  return html`<${Plot} class="time-plot" label="Time used for each decision" ...${{ length, seq, pick }}
    title=${html`Time used: ${seatMark(1)} above, ${seatMark(0)} below`}
    figure=${longest ? `longest ${duration(longest)}` : "every decision under 1 ms"}>
    ${bars}
  <//>`;
}
