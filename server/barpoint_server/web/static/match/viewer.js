// One match, to watch or replay. The page and the exported file both use this.

import { html } from "../base/html.js";
import { amendAddress } from "../base/links.js";
import { Guide, name, useTitle } from "../base/parts.js";
import { counted, decisionLimit, dotted, matchLength, ruleOptions } from "../base/words.js";
import { useEffect, useMemo, useRef, useState } from "../vendor/preact.js";
import { ChancePlot, Opinion, choiceOnBoard } from "./analysis.js";
import { Controls } from "./controls.js";
import { MoveList } from "./moves.js";
import { endOf, startOf, usePlayback } from "./playback.js";
import { Narration, Stage } from "./stage.js";
import { TimePlot } from "./time-plot.js";
import { decisionsIn } from "./timeline.js";
import { Tools } from "./tools.js";

const ADDRESS_MS = 400; // browsers limit how often the address may change
const CLOSE_BEHIND = 6; // events, which a followed match makes up within a second

/**
 * @param {object} props
 * @param {WholeMatch} props.match
 * @param {number} props.linked the event to open at, or 0
 * @param {(seq: number) => string} props.linkTo the address of an event; with 0, of the match
 * @param {string | null} props.source as the tools take it
 * @param {Turn | null} [props.turn]
 * @param {import("./moves.js").Prints} [props.prints]
 * @param {Analysis | null} [props.analysis]
 * @param {Markup} [props.offer] of an analysis, while there is none
 * @param {Markup} [props.place] where the match belongs
 * @param {Markup} [props.rulings]
 * @param {Markup} [props.children] what goes below it
 */
export function Viewer(props) {
  const { match, linked, linkTo, source, turn, prints, place, rulings, children } = props;
  const playback = usePlayback(match, { linked });
  const { seq, seen, length, mode, moment, jump } = playback;
  const started = startOf(match);
  const decisions = useMemo(() => decisionsIn(match), [match]);
  const timed = useMemo(() => decisions.filter((each) => each.seq <= seen), [decisions, seen]);
  const isHidden = seen < length || !endOf(match);
  const analysis = isHidden ? null : props.analysis; // its graph would give the end away
  const findings = useMemo(() => new Map(analysis?.findings.map((f) => [f.seq, f])), [analysis]);
  const [choiceAt, showChoiceAt] = useState(0);
  const finding = findings.get(seq);
  const choice = choiceAt === seq && finding && choiceOnBoard(finding, playback.moments[seq - 2]);
  const toggle = () => {
    jump(seq);
    showChoiceAt(choice ? 0 : seq);
  };
  useEffect(() => showChoiceAt((at) => (at === seq ? at : 0)), [seq]);
  useTitle(started.bots.join(" v "));
  useAddress(linkTo(mode === "following" ? 0 : seq));
  const terms = [
    match.title,
    ...ruleOptions(match.options),
    started.imported && !started.points ? "a money session" : matchLength(started.points),
    started.imported ? "imported, with no clocks" : `clock ${match.clock}`,
    decisionLimit(started.max_decisions),
    started.opening && "from a book's position",
    started.guest && "unrated, against a person",
  ];
  const behind = mode === "following" && length - seq <= CLOSE_BEHIND ? 0 : length - seq;
  return html`<article class="viewer" data-seq=${seq}>
    <header>
      <h1>${name(started.bots[0])}<span> v </span>${name(started.bots[1])}</h1>
      <p>${dotted(terms)}${place}</p>
      ${rulings}
    </header>
    <section class=${choice ? "is-judges-choice" : undefined}>
      <${Stage} match=${match} playback=${playback} turn=${turn} board=${choice || undefined} />
      <${Controls} match=${match} playback=${playback} />
      ${analysis && html`<${Opinion} judge=${analysis.judge} isShown=${Boolean(choice)} ...${{ finding, toggle }} />`}
      <${Narration} entry=${match.entries[seq - 1]} spoken=${mode === "paused"} />
      ${moment.crawford && html`<p class="muted">This is the Crawford game: nobody may double.</p>`}
    </section>
    <div class="side">
      <div class="verdict" role="status">
        ${
          isHidden
            ? html`<${Unfinished} behind=${behind} catchUp=${playback.toEnd} />`
            : html`<${Verdict} match=${match} />`
        }
        <${Commitment} started=${started} />
      </div>
      <${MoveList} match=${match} seq=${seq} through=${seen} ...${{ prints, findings }} pick=${jump} />
      ${analysis ? html`<${ChancePlot} ...${{ analysis, length, seq }} pick=${jump} />` : !isHidden && props.offer}
      ${!started.imported && html`<${TimePlot} decisions=${timed} ...${{ length, seq }} pick=${jump} />`}
      <${Tools} ...${{ match, playback, decisions, turn, linkTo, source }} />
    </div>
    <footer>${children}<${Guide} game=${match} /></footer>
  </article>`;
}

/**
 * A reload then opens what was shown.
 * @param {string} link
 */
function useAddress(link) {
  const state = useRef({ link, wanted: link });
  state.current.wanted = link;
  useEffect(() => {
    const { entry } = history.state ?? {};
    const timer = setInterval(() => {
      const { link: shown, wanted } = state.current;
      if (shown === wanted || history.state?.entry !== entry) return;
      state.current.link = wanted;
      amendAddress(wanted);
    }, ADDRESS_MS);
    return () => clearInterval(timer);
  }, []);
}

/** @param {{ behind: number, catchUp: () => void }} props */
function Unfinished({ behind, catchUp }) {
  if (!behind)
    return html`<strong>Not finished</strong><p>Its dice can be checked once it ends.</p>`;
  return html`<strong>The board is ${counted(behind, "event")} behind</strong>
    <p><button class="link" onClick=${catchUp}>Catch up</button> to see how it stands.</p>`;
}

/** @param {{ started: Started }} props */
function Commitment({ started: { imported, dice_commitment: commitment } }) {
  if (imported) return html`<small>Imported: it has no proof of its dice and no clocks.</small>`;
  return html`<small title=${commitment}>Dice commitment ${commitment.slice(0, 16)}…</small>`;
}

/** @param {{ match: WholeMatch }} props */
function Verdict({ match }) {
  const { check, entries, rulings } = match;
  const how = endOf(match)?.ending === "ENDING_NORMAL" ? ". It was played out." : ".";
  const checked = startOf(match).imported ? "moves and scores" : "moves, clocks and dice";
  return html`<strong>${rulings.length > 0 && "As played: "}${entries.at(-1)?.text}${how}</strong>
    ${check?.ok && html`<p class="good">✓ The ${checked} all check.</p>`}
    ${check?.fault && html`<p class="bad">✗ This log does not verify: ${check.fault}</p>`}`;
}
