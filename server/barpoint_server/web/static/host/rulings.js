// The form for a ruling, and every kind that there is. The referee checks each, and stores it.

import { send } from "../base/api.js";
import { Confirm, onValue, onValues, useDraft } from "../base/forms.js";
import { html } from "../base/html.js";
import { whenInFull } from "../base/words.js";
import { useState } from "../vendor/preact.js";

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {string} [type]
 * @property {string[][]} [options] each a value and its text
 * @property {boolean} [optional]
 */

/**
 * @typedef {object} Kind
 * @property {string} label
 * @property {Field[]} fields
 * @property {(values: Filters) => string} effect in words, for the confirmation
 * @property {(values: Filters, reason: string) => Promise<unknown>} make
 * @property {boolean} [isPrivate] only the host sees its reason
 */

/** @typedef {(label: string, fields: Field[], effect: Kind["effect"], ruling: (values: Filters) => object) => Kind} Maker */

/** @type {Maker} */
const ofContest = (label, fields, effect, ruling) => ({
  ...{ label, fields, effect, isPrivate: true },
  make: (values, reason) =>
    send("call/AddContestRuling", { ruling: { ...ruling(values), reason } }),
});

/** @type {(tournament: string) => Maker} */
const ofTournament = (tournament) => (label, fields, effect, ruling) => ({
  ...{ label, fields, effect },
  make: (values, reason) =>
    send("call/AddRuling", { tournament, ruling: { ...ruling(values), reason } }),
});

/** @type {(name: string, label: string, names: string[], none?: string) => Field} */
const oneOf = (name, label, names, none) => ({
  ...{ name, label, optional: Boolean(none) },
  options: [["", none ?? "Choose…"], ...names.map((each) => [each, each])],
});

/** @type {Field} */
const VOID = { name: "void", label: "Count none of its results", type: "checkbox", optional: true };
/** @type {Field} */
const MATCH = { name: "match", label: "The match's id" };

/** @param {Filters} values */
const withdrawal = (values) => ({
  withdraw: { bot: values.bot, void_results: Boolean(values.void) },
});

/** @param {Filters} values */
const withdrawalInWords = (values) =>
  `${values.bot} plays no more, and its results so far ${values.void ? "count for nothing" : "stand"}.`;

/** @param {Filters} values */
const awardInWords = ({ match, winner }) =>
  `Match ${match} counts as ${winner ? `won by ${winner}` : "a draw"}. Its log does not change.`;

/**
 * @param {string[]} teams
 * @param {ContestAtHost} contest
 * @returns {Kind[]}
 */
export function rulingsOnContest(teams, { withdrawn, status }) {
  const until = {
    name: "until",
    label: "The new deadline, in your time zone",
    type: "datetime-local",
  };
  const reopen = {
    name: "reopen",
    label: "Even if the final has begun",
    type: "checkbox",
    optional: true,
  };
  const reopens = status === "open" ? [] : [reopen];
  /** @param {Filters} values */
  const again = (values) =>
    values.reopen ? " The final and the marks are then played again." : "";
  return [
    ofContest(
      "Move the deadline",
      [until, oneOf("team", "For", teams, "Everyone"), ...reopens],
      (v) => `The deadline for ${v.team || "everyone"} becomes ${whenInFull(v.until)}.${again(v)}`,
      (v) => ({
        extend: { until: new Date(v.until).toISOString(), team: v.team, reopen: Boolean(v.reopen) },
      }),
    ),
    ofContest(
      "Lift the deadline",
      reopens,
      (v) => `The ladder stands for good.${again(v)}`,
      (v) => ({ extend: { reopen: Boolean(v.reopen) } }),
    ),
    ofContest(
      "Close the contest now",
      [],
      () => "No team can hand in any more, and the final begins.",
      () => ({ close: {} }),
    ),
    ofContest(
      "Withdraw a team",
      [oneOf("bot", "Team", teams), VOID],
      withdrawalInWords,
      withdrawal,
    ),
    ofContest(
      "Readmit a team",
      [oneOf("team", "Team", withdrawn)],
      (v) => `${v.team} plays again.`,
      ({ team }) => ({ readmit: { team } }),
    ),
    ofContest(
      "Leave matches out of the ratings",
      [{ name: "ids", label: "The matches' ids" }],
      (v) => `These no longer count on the ladder: ${v.ids}.`,
      (v) => ({ discard: { match_ids: v.ids.split(/[\s,;]+/).filter(Boolean) } }),
    ),
  ];
}

/**
 * @param {Standings} standings
 * @returns {Kind[]}
 */
export function rulingsOnTournament({ name, bots }) {
  const kind = ofTournament(name);
  const names = bots.map((each) => each.name);
  const bot = oneOf("bot", "Bot", names);
  const terms = [
    { name: "clock", label: "Clock, such as move=5s", optional: true },
    { name: "no_show", label: "Wait for an absent bot, such as 5m", optional: true },
  ];
  return [
    kind(
      "Pause",
      [],
      () => "No new match starts. Those that are running finish.",
      () => ({ pause: {} }),
    ),
    kind(
      "Resume",
      [],
      () => "Matches start again.",
      () => ({ resume: {} }),
    ),
    kind(
      "Change the terms",
      terms,
      (v) =>
        `The matches to come have the clock ${v.clock || "as it is"}, and the wait ${v.no_show || "as it is"}.`,
      ({ clock, no_show }) => ({ set: { clock, no_show } }),
    ),
    kind(
      "Award a match",
      [MATCH, oneOf("winner", "Winner", names, "A draw")],
      awardInWords,
      (v) => ({ award: { match_id: v.match, winner: v.winner } }),
    ),
    kind(
      "Play a match again",
      [MATCH],
      (v) => `Match ${v.match} is set aside, and played again.`,
      (v) => ({ rematch: { match_ids: [v.match] } }),
    ),
    kind(
      "Play a bot's matches again",
      [bot],
      (v) => `All the matches of ${v.bot} are set aside, and played again.`,
      (v) => ({ rematch: { bot: v.bot } }),
    ),
    kind("Withdraw a bot", [bot, VOID], withdrawalInWords, withdrawal),
    kind(
      "Let a started bot change its code",
      [bot],
      (v) => `${v.bot} may carry on with other code.`,
      (v) => ({ replace: { bot: v.bot } }),
    ),
    kind(
      "Have a started bot forfeit",
      [bot],
      (v) => `${v.bot} loses each of its matches to come.`,
      (v) => ({ forfeit: { bot: v.bot } }),
    ),
  ];
}

/**
 * @param {string} match
 * @param {Started} started
 * @param {Ended | undefined} ended
 * @returns {Kind[]}
 */
export function rulingsOnMatch(match, { tournament, contest, bots }, ended) {
  if (!ended) {
    /** @type {Kind["make"]} */
    const make = (_, reason) => send("call/AbortMatch", { match_id: match, reason });
    return [
      { label: "Abort it", fields: [], effect: () => "The match ends now, and is void.", make },
    ];
  }
  if (contest && !contest.challenge) {
    const effect = () => "The match no longer counts on the ladder.";
    return [
      ofContest("Leave it out of the ratings", [], effect, () => ({
        discard: { match_ids: [match] },
      })),
    ];
  }
  if (!tournament) return [];
  const kind = ofTournament(tournament);
  return [
    kind(
      "Award it",
      [oneOf("winner", "Winner", bots, "A draw")],
      (v) => awardInWords({ ...v, match }),
      ({ winner }) => ({ award: { match_id: match, winner } }),
    ),
    kind(
      "Play it again",
      [],
      () => "The match is set aside, and played again.",
      () => ({ rematch: { match_ids: [match] } }),
    ),
  ];
}

/** @param {{ kinds: Kind[], done?: () => void }} props */
export function RulingForm({ kinds, done }) {
  const [label, setLabel] = useState("");
  // It keeps its kind, since the kinds change if a match ends while the host is being asked.
  const [asked, setAsked] = useState(/** @type {{ kind: Kind, values: Filters } | null} */ (null));
  const [made, setMade] = useState("");
  const kind = kinds.find((each) => each.label === label) ?? kinds[0];
  const [reason, setReason] = useDraft(
    (asked?.kind ?? kind).isPrivate ? "private reason" : "reason",
  );
  /** @param {Filters} values */
  const review = (values) => {
    setMade("");
    setAsked({ kind, values });
  };
  /** @param {NonNullable<typeof asked>} ruling */
  const make = async (ruling) => {
    await ruling.kind.make(ruling.values, reason.trim());
    setReason("");
    setMade(`Ruled. ${ruling.kind.effect(ruling.values)}`);
    done?.();
  };
  return html`<form class="ruling" onSubmit=${onValues(review)}>
    <div class="filters">
      <label>
        Ruling
        <select value=${kind.label} onChange=${onValue(setLabel)}>
          ${kinds.map((each) => html`<option>${each.label}</option>`)}
        </select>
      </label>
      ${kind.fields.map((field) => html`<${Input} key="${kind.label} ${field.name}" field=${field} />`)}
    </div>
    <div class="filters">
      <label class="wide">
        Reason, which ${kind.isPrivate ? "only you see" : "everyone sees"}
        <input required pattern=".*\\S.*" value=${reason} onInput=${onValue(setReason)} />
      </label>
      <button>Review</button>
    </div>
    <p role="status" class="good">${made}</p>
    ${
      asked &&
      html`<${Confirm} action="Make the ruling" work=${() => make(asked)} close=${() => setAsked(null)}>
      <h2>${asked.kind.label}</h2>
      <p>${asked.kind.effect(asked.values)}</p>
      <p>Reason: <q dir="auto">${reason}</q></p>
      <p class="muted">Everyone sees a ruling, and it is kept for good.</p>
    <//>`
    }
  </form>`;
}

/** @param {{ field: Field }} props */
function Input({ field: { name, label, type, options, optional } }) {
  const control = options
    ? html`<select name=${name} required=${!optional}>
        ${options.map(([value, text]) => html`<option key=${value} value=${value}>${text}</option>`)}
      </select>`
    : html`<input name=${name} type=${type} required=${!optional} max=${type === "datetime-local" ? "8999-01-01T00:00" : undefined} />`;
  return html`<label class=${type}>${label}${control}</label>`;
}
