// The parts of a tournament's page, each drawn from the standings document.

import { botName, counted, html, svg, table } from "./dom.js";
import { homeLink } from "./links.js";

const OPEN_END = 2000; // of a rating's interval, where the results set it no bound

export const ranked = ({ bots }) => bots.toSorted((one, other) => one.rank - other.rank);
export const score = (value) => String(value).replace(/(\b0)?\.5$/, "½");

const isOpen = (end) => Math.abs(end) === OPEN_END;
const signed = (value, digits = 0) =>
  `${value < 0 ? "−" : "+"}${isOpen(value) ? "∞" : Math.abs(value).toFixed(digits)}`;
const shortDigest = (digest) => digest.slice(0, 8);
const figure = (...content) => html("td", { class: "figure" }, content);
const figureHeading = (text, title) => html("th", { class: "figure", scope: "col", title }, text);

export function progressText({ status, matches, remaining, sprt }) {
  if (status === "finished") return `finished after ${counted(matches, "match", "matches")}`;
  const played = sprt
    ? counted(matches, "match", "matches")
    : `${matches.toLocaleString("en")} of ${counted(matches + remaining, "match", "matches")}`;
  return `${played} played${status === "paused" ? " · paused" : ""}`;
}

export function standingsTable(standings) {
  const marks = standings.bots.flatMap((bot) => [bot.elo, bot.elo_low, bot.elo_high]);
  const reach = Math.max(50, ...marks.filter((mark) => !isOpen(mark)).map(Math.abs));
  const row = (bot) =>
    html(
      "tr",
      { class: bot.withdrawn && "withdrawn" },
      figure(bot.rank),
      html(
        "th",
        { scope: "row" },
        html(
          "a",
          {
            href: homeLink({ tournament: standings.name, bot: bot.name }),
            title: bot.digest && `Code ${shortDigest(bot.digest)}`,
          },
          botName(bot.name),
        ),
        bot.replaced && html("small", {}, " (replaced)"),
        bot.failure && html("small", { title: bot.failure }, " (failed)"),
        bot.withdrawn && html("small", {}, " (withdrawn)"),
      ),
      figure(html("strong", {}, score(bot.score))),
      [bot.wins, bot.draws, bot.losses, bot.forfeit_losses].map((count) => figure(count)),
      figure(bot.points_per_game === null ? "–" : signed(bot.points_per_game, 2)),
      figure(bot.elo === null ? "–" : [signed(bot.elo), html("small", {}, margin(bot))]),
      html("td", {}, bot.elo !== null && interval(bot, reach)),
    );
  const counts = [
    ["Score"],
    ["Wins"],
    ["Draws"],
    ["Losses"],
    ["Forfeits", "Losses by time, illegal answers, a crash or absence"],
    ["Points a game"],
    ["Elo"],
  ];
  const headings = [
    figureHeading("#"),
    "Bot",
    ...counts.map((each) => figureHeading(...each)),
    "95% interval",
  ];
  return table(headings, ranked(standings).map(row), { class: "standings" });
}

// What the table's figures do not show.
export function notes({ bots, endings, max_decisions }) {
  const replaced = bots
    .filter((bot) => bot.replaced)
    .map(({ name, digest }) => [
      "The code of ",
      botName(name),
      ` was replaced midway, by ${shortDigest(digest)}.`,
    ]);
  const drawn =
    endings.max_decisions &&
    `${counted(endings.max_decisions, "match", "matches")} ended in a game that was drawn, as it was not over after ${counted(max_decisions, "decision")}.`;
  return [...replaced, drawn].filter(Boolean).map((note) => html("p", { class: "muted" }, note));
}

// Both ends are given where they are not equally far.
function margin({ elo, elo_low, elo_high }) {
  const even = Math.abs(elo_high + elo_low - 2 * elo) < 0.5 && !isOpen(elo_high);
  return even ? ` ±${Math.round(elo_high - elo)}` : ` (${signed(elo_low)} to ${signed(elo_high)})`;
}

function interval({ elo, elo_low, elo_high }, reach) {
  // An open end runs off the drawing.
  const x = (value) => 110 + (isOpen(value) ? 112 * Math.sign(value) : (104 * value) / reach);
  return svg(
    "svg",
    {
      class: "interval",
      viewBox: "0 0 220 18",
      role: "img",
      "aria-label": `from ${signed(elo_low)} to ${signed(elo_high)}`,
    },
    svg("path", { class: "axis", d: "M110 0v18" }),
    svg("path", { class: "range", d: `M${x(elo_low)} 5v8m0-4H${x(elo_high)}m0-4v8` }),
    svg("circle", { cx: x(elo), cy: 9, r: 4 }),
  );
}

export function crosstable(standings) {
  const names = ranked(standings).map((bot) => bot.name);
  const scoreOf = (bot, opponent) =>
    Object.hasOwn(standings.crosstable[bot], opponent) ? standings.crosstable[bot][opponent] : null;
  const cell = (bot, opponent) => {
    const [ours, theirs] = [scoreOf(bot, opponent), scoreOf(opponent, bot)];
    if (ours === null) return html("td", { class: bot === opponent && "self" });
    const link = {
      href: homeLink({ tournament: standings.name, bot, opponent }),
      title: `${bot} ${score(ours)}, ${opponent} ${score(theirs)}`,
    };
    return html(
      "td",
      { class: ours > theirs ? "won" : ours < theirs && "lost" },
      html("a", link, `${score(ours)}–${score(theirs)}`),
    );
  };
  const rows = names.map((bot, index) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, `${index + 1}. `, botName(bot)),
      names.map((opponent) => cell(bot, opponent)),
    ),
  );
  return table(
    [
      "Score against",
      ...names.map((name, index) => html("th", { scope: "col", title: name }, index + 1)),
    ],
    rows,
    { class: "crosstable" },
  );
}

export function bracket({ name, rounds, round_count, bracket: order }) {
  const line = (bot, text, won) =>
    html("div", { class: won && "winner" }, botName(bot), html("span", {}, won && "✓ ", text));
  const boxes = (number) => {
    const { ties, byes } = rounds[number - 1] ?? { ties: [], byes: [] };
    return Array.from({ length: order.length >> number }, (_, place) => {
      const here = (bot) => order.indexOf(bot) >> number === place;
      const [tie, bye] = [ties.find((each) => here(each.bots[0])), byes.find(here)];
      if (!tie)
        return html(
          "div",
          { class: "tie open" },
          bye === undefined ? html("div", {}, "To be decided") : line(bye, "bye", false),
        );
      const href = homeLink({ tournament: name, bot: tie.bots[0], opponent: tie.bots[1] });
      return html(
        "a",
        { class: "tie", href },
        tie.bots.map((bot, seat) => line(bot, score(tie.scores[seat]), bot === tie.winner)),
      );
    });
  };
  const title = (number) =>
    ["Final", "Semi-finals", "Quarter-finals"][round_count - number] ?? `Round ${number}`;
  const round = (_, index) =>
    html(
      "section",
      {},
      html("h3", {}, title(index + 1)),
      html(
        "div",
        {},
        boxes(index + 1).map((box) => html("div", { class: "slot" }, box)),
      ),
    );
  return html(
    "div",
    { class: "scroll bracket", tabindex: 0 },
    Array.from({ length: round_count }, round),
  );
}

export function rulingsTable({ rulings }) {
  const row = ({ at, text, reason }) =>
    html(
      "tr",
      {},
      [new Date(at).toLocaleString(), text, reason].map((cell) =>
        html("td", { dir: "auto" }, cell),
      ),
    );
  return table(["When", "Ruling", "Reason"], rulings.map(row), { class: "rulings" });
}
