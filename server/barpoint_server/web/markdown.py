"""The host's words as a tree for the page. No markup gets through, and nothing is loaded."""

from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

Node = str | dict[str, Any]


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        """The usual check refuses such as javascript:, but lets some kinds of data: by."""
        return super().validateLink(url) and not url.strip().lower().startswith("data:")


_PARSER = _Parser("commonmark", {"html": False}).enable(["table", "strikethrough"])


def nodes_of(text: str) -> list[Node]:
    return _children(SyntaxTreeNode(_PARSER.parse(text)))


def _children(parent: SyntaxTreeNode) -> list[Node]:
    return [each for child in parent.children for each in _nodes(child)]


def _nodes(node: SyntaxTreeNode) -> list[Node]:
    if node.type in ("text", "softbreak"):
        return [node.content or " " * (node.type == "softbreak")]
    if node.type == "inline" or node.hidden:  # as a paragraph in a tight list is
        return _children(node)
    tag, children = node.tag, _children(node) or [node.content] * bool(node.content)
    if node.type in ("fence", "code_block"):
        tag = "pre"
    elif node.type == "heading":  # they come below the page's own
        tag = "h3" if node.tag in ("h1", "h2") else "h4"
    elif node.type == "image":  # which would be loaded from elsewhere
        source = str(node.attrs["src"])
        return [{"tag": "a", "attributes": {"href": source}, "children": children or [source]}]
    attributes = {key: node.attrs[key] for key in ("href", "start") if key in node.attrs}
    return [{"tag": tag, "attributes": attributes, "children": children}]
