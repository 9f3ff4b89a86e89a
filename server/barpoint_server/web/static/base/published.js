// A published site has no server. This answers the same questions from its files.

import { ApiError } from "./api.js";

const PAGE_SIZE = 25;

/** @typedef {[string, number, number, string, number, string, string]} Row */

/** @type {Map<string, Promise<string>>} */
const files = new Map();

/** @param {string} path */
async function text(path) {
  const response = await fetch(path).catch(() => null);
  if (!response?.ok) throw new ApiError(404, `this site's file ${path} cannot be read`);
  return response.text();
}

/**
 * @param {string} name
 * @returns {Promise<any>}
 */
function data(name) {
  if (!files.has(name)) {
    const reading = text(`data/${name}.json`).then(JSON.parse);
    files.set(name, reading);
    reading.catch(() => files.delete(name));
  }
  return /** @type {Promise<any>} */ (files.get(name));
}

/**
 * @param {string} given
 * @param {string[]} names
 */
function find(given, names) {
  /** @param {string} name */
  const folded = (name) => name.normalize("NFKC").toLowerCase().trim().replace(/\s+/g, " ");
  if (names.includes(given)) return names.indexOf(given);
  return names.findIndex((name) => folded(name) === folded(given));
}

/**
 * @param {string} kind
 * @param {string} given
 * @param {string[]} names
 */
function placeOf(kind, given, names) {
  if (find(given, names) < 0) throw new ApiError(404, `this site has no ${kind} ${given}`);
  return find(given, names);
}

/**
 * @param {string} path as the server would be asked
 * @returns {Promise<any>}
 */
export async function read(path) {
  const [route, search] = path.split("?");
  const asked = Object.fromEntries(new URLSearchParams(search));
  if (route === "progress") return { refereed: true, absent: [], running: [] };
  if (route === "matches") return page(asked);
  if (route.startsWith("matches/")) return wholeMatch(decodeURIComponent(route.slice(8)));
  if (route === "standings") {
    const { tournaments } = await data("index");
    return data(`standings/${placeOf("tournament", asked.tournament ?? "", tournaments)}`);
  }
  if (route === "team") {
    return data(`teams/${placeOf("team", asked.name ?? "", (await data("contest")).teams)}`);
  }
  return data(route);
}

/** @param {string} given */
async function wholeMatch(given) {
  /** @type {Row[]} */
  const rows = /^\w{12}$/.test(given) ? [[given]] : (await data("matches")).matches;
  const [id] = rows.find(([each]) => given === "last" || each.startsWith(given)) ?? [];
  if (!id) throw new ApiError(404, `this site has no match ${given}`);
  const [match, log] = await Promise.all([data(`matches/${id}`), text(`logs/${id}.jsonl`)]);
  const lines = log.trim().split("\n");
  const entries = lines.map((line, at) => ({ ...match.entries[at], event: JSON.parse(line) }));
  return { ...match, entries };
}

/**
 * @param {Filters} asked
 * @returns {Promise<MatchPage>}
 */
async function page({ bot, opponent, tournament, round, ending, variant, result, before }) {
  /** @type {{ bots: string[], matches: Row[] }} */
  const { bots, matches } = await data("matches");
  const [own, other] = [bot, opponent].map((name) => (name?.trim() ? find(name, bots) : null));
  const newest = matches.length ? await data(`matches/${matches[0][0]}`) : null;
  const fitting = matches.filter(
    (row) =>
      [own, other].every((each) => each === null || row[1] === each || row[2] === each) &&
      (!tournament || row[3] === tournament) &&
      (!round || row[4] === Number(round)) &&
      (!ending || ending === "finished" || row[6] === ending) &&
      (!variant || variant === newest.summary.started.variant),
  );
  /** @type {(row: Row) => string} */
  const resultIn = (row) => {
    if (!row[5].includes("WIN")) return row[5] === "RESULT_DRAW" ? "drawn" : "";
    return row[1 + Number(row[5].at(-1))] === own ? "won" : "lost";
  };
  const count = (/** @type {string} */ key) =>
    fitting.filter((row) => resultIn(row) === key).length;
  const chosen = fitting.filter((row) => !result || resultIn(row) === result);
  const start = Number(before) || 0;
  const shown = chosen.slice(start, start + PAGE_SIZE).map(([id]) => data(`matches/${id}`));
  return {
    matches: (await Promise.all(shown)).map((match) => match.summary),
    next_before: start + PAGE_SIZE < chosen.length ? start + PAGE_SIZE : null,
    bot: own === null ? "" : (bots[own] ?? bot),
    total: chosen.length,
    results: own === null ? {} : { won: count("won"), lost: count("lost"), drawn: count("drawn") },
  };
}
