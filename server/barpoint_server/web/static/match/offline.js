// The start of an exported file, which holds its match.

import { html } from "../base/html.js";
import { render } from "../vendor/preact.js";
import { Viewer } from "./viewer.js";

const { analysis, ...match } = JSON.parse(document.getElementById("match")?.textContent ?? "");

/** @param {number} seq */
const linkTo = (seq) => `#${seq || ""}`;

function show() {
  const linked = parseInt(location.hash.slice(1), 10) || 0;
  const viewer = html`<${Viewer} key=${Math.random()} ...${{ match, analysis, linked, linkTo }} source=${null} />`;
  render(viewer, /** @type {Element} */ (document.querySelector("main")));
}

addEventListener("hashchange", show);
show();
