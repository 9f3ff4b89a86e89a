// For a projector: the matches of the current round, one after another, beside the standings.

import { follow, get, listen, query, sleep } from "./api.js";
import { botName, emptyState, html, put } from "./dom.js";
import { tournamentLink } from "./links.js";
import { Stage } from "./stage.js";
import { progressText, ranked, score } from "./standings.js";

const PACE_MS = 450;
const RESULT_MS = 4000;
const LOOK_AGAIN_MS = 1000;
const PLACES_SHOWN = 12;

export async function showView({ main, parts: [name = ""], signal }) {
  const path = `standings${query({ tournament: name })}`;
  const [screen, round, places, progress] = [
    html("section"),
    html("p"),
    html("ol", { class: "places" }),
    html("p"),
  ];
  const showStandings = (standings) => {
    const place = (bot) =>
      html(
        "li",
        {},
        html("span", {}, bot.rank),
        botName(bot.name),
        html("strong", {}, score(bot.score)),
      );
    put(places, ranked(standings).slice(0, PLACES_SHOWN).map(place));
    put(progress, progressText(standings));
  };
  showStandings(await get(path, signal));
  listen(() => path, { standings: showStandings }, signal);
  let skip = () => {};
  const buttons = html(
    "nav",
    {},
    html("button", { onclick: () => skip() }, "Next match"),
    document.fullscreenEnabled && html("button", { onclick: toggleFullScreen }, "Full screen"),
    html("a", { class: "button", href: tournamentLink(name) }, "Leave"),
  );
  document.title = `${name} · Barpoint`;
  put(
    main,
    html(
      "article",
      { class: "show" },
      screen,
      html("aside", {}, html("h1", {}, botName(name)), round, places, progress, buttons),
    ),
  );

  const seen = new Set();
  for (;;) {
    const next = await nextMatch(name, seen, signal);
    if (!next) {
      put(
        screen,
        emptyState("No match has started yet", "The first appears here as soon as it does."),
      );
      await sleep(LOOK_AGAIN_MS, signal);
      continue;
    }
    put(round, `Round ${next.started.round}`);
    const over = new AbortController();
    const skipped = new Promise((resolve) => (skip = resolve));
    await Promise.race([
      skipped,
      playThrough(screen, next.match_id, AbortSignal.any([signal, over.signal])),
    ]);
    over.abort();
  }
}

// The oldest match of the latest round that has not been shown. Then the round begins again.
async function nextMatch(tournament, seen, signal) {
  const latest = await get(`matches${query({ tournament })}`, signal);
  const wasPlayed = (match) => match.ended?.ending !== "ENDING_NO_SHOW";
  const round = latest.matches.find(wasPlayed)?.started.round;
  if (!round) return null;
  const matches = [];
  for (let before = 0; before !== null && matches.length < 500;) {
    const page = await get(`matches${query({ tournament, round, before })}`, signal);
    matches.unshift(...page.matches.filter(wasPlayed).reverse());
    before = page.next_before;
  }
  if (matches.every((match) => seen.has(match.match_id))) seen.clear();
  const next = matches.find((match) => !seen.has(match.match_id));
  seen.add(next?.match_id);
  return next;
}

async function playThrough(screen, matchId, signal) {
  const match = await get(`matches/${matchId}`, signal);
  const now = html("p", { class: "now" });
  await new Promise((resolve) => {
    const stage = new Stage(match, signal, () => {
      put(now, stage.entries[stage.seq - 1].text);
      if (stage.ended && stage.seq === stage.entries.length) resolve();
    });
    put(screen, stage.element, now);
    stage.paceMs = PACE_MS;
    stage.go(stage.firstBoardSeq);
    stage.play();
    if (!stage.ended) follow(matchId, stage, (entries) => stage.add(entries), signal);
  });
  await sleep(RESULT_MS, signal);
}

function toggleFullScreen() {
  return document.fullscreenElement
    ? document.exitFullscreen()
    : document.documentElement.requestFullscreen();
}
