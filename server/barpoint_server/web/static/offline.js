// The start of an exported file, which holds its match.

import { put } from "./dom.js";
import { Viewer } from "./viewer.js";

const heldMatch = JSON.parse(document.getElementById("match").textContent);
const linkedSeq = () => parseInt(location.hash.slice(1), 10) || 0;
const heldViewer = new Viewer(heldMatch, {
  signal: new AbortController().signal,
  seq: linkedSeq(),
  linkTo: (seq) => `#${seq}`,
});
put(document.querySelector("main"), heldViewer.element);
addEventListener("hashchange", () => heldViewer.jump(linkedSeq()));
