// The page's addresses.

import { query } from "./api.js";

export const homeLink = (filters = {}) => `#/${query(filters)}`;
export const matchLink = (id, seq) => `#/match/${id}${seq ? `/${seq}` : ""}`;
export const tournamentLink = (name) => `#/tournament/${encodeURIComponent(name)}`;
export const showLink = (name) => `#/show/${encodeURIComponent(name)}`;
