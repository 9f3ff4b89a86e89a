// The host's words, which are Markdown. The server has parsed them, and only known tags are drawn.

import { html } from "../base/html.js";
import { h } from "../vendor/preact.js";

/** @param {TextNode} node */
function drawn(node) {
  if (typeof node === "string") return node;
  /** @type {Markup[]} */
  const children = node.children.map(drawn);
  return h(node.tag, node.attributes, children);
}

/** @param {{ nodes: TextNode[] }} props */
export function About({ nodes }) {
  return html`<div class="panel about" dir="auto">${nodes.map(drawn)}</div>`;
}
