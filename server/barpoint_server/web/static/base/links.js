// The page's addresses.

import { query } from "./api.js";

/** @param {Record<string, unknown>} filters */
export const listLink = (filters = {}) => (query(filters) ? `#/${query(filters)}` : "#/matches");

/**
 * @param {string} id
 * @param {number | string} [seq]
 */
export const matchLink = (id, seq) => `#/match/${id}${seq ? `/${seq}` : ""}`;

/**
 * @param {string} name
 * @param {Record<string, unknown>} [place]
 */
export const tournamentLink = (name, place = {}) =>
  `#/tournament/${encodeURIComponent(name)}${query(place)}`;

/** @param {string} name */
export const showLink = (name) => `#/show/${encodeURIComponent(name)}`;

/** @param {string} name */
export const teamLink = (name) => `#/team/${encodeURIComponent(name)}`;

/**
 * The address follows what is shown, with no new entry in the history.
 * @param {string} link
 */
export function amendAddress(link) {
  history.replaceState(history.state, "", link);
}
