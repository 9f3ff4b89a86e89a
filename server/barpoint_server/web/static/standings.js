// The parts of a tournament's page, each drawn from the standings document.

import { botName, counted, html, svg, table } from "./dom.js";
import { homeLink } from "./links.js";

export const ranked = ({ bots }) => bots.toSorted((one, other) => one.rank - other.rank);
export const score = (value) => (value % 1 ? `${Math.floor(value) || ""}½` : String(value));

const signed = (value, digits = 0) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(digits)}`;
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
  const reach = Math.max(50, ...standings.bots.flatMap((bot) => [-bot.elo_low, bot.elo_high]));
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
          { href: homeLink({ tournament: standings.name, bot: bot.name }) },
          botName(bot.name),
        ),
        bot.withdrawn && html("small", {}, " (withdrawn)"),
      ),
      figure(html("strong", {}, score(bot.score))),
      [bot.wins, bot.draws, bot.losses, bot.forfeit_losses].map((count) => figure(count)),
      figure(bot.points_per_game === null ? "–" : signed(bot.points_per_game, 2)),
      figure(signed(bot.elo), html("small", {}, ` ±${Math.round(bot.elo_high - bot.elo)}`)),
      html("td", {}, interval(bot, reach)),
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

function interval({ elo, elo_low, elo_high }, reach) {
  const x = (value) => 110 + (104 * value) / reach;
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
