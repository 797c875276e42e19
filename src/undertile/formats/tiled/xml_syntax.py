"""TMX, TSX and TX files. They are laid out as Tiled does it, so that a diff shows only what changed."""

import re
from collections.abc import Iterator
from xml.parsers import expat

from undertile.errors import UndertileError
from undertile.formats.tiled.tree import DEEPEST, Node, too_deep

COMMENT = "#comment"
TEXT_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;"})
VALUE_ESCAPES = TEXT_ESCAPES | str.maketrans({"\n": "&#10;", "\t": "&#9;"})
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def parse(content: str) -> Node:
    open_nodes: list[tuple[Node, list[str]]] = [(Node(""), [])]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(open_nodes) > DEEPEST:
            raise too_deep()
        open_nodes.append((Node(tag, attributes), []))

    def end(_: str) -> None:
        node, parts = open_nodes.pop()
        text = "".join(parts)
        node.text = text if text.strip() or (node.tag in ("text", "property") and not node.children) else ""
        open_nodes[-1][0].children.append(node)

    def refuse_entity(*_: object) -> None:
        raise UndertileError("it declares an XML entity, which Tiled never does")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler, parser.EntityDeclHandler = start, end, refuse_entity
    parser.CharacterDataHandler = lambda text: open_nodes[-1][1].append(text)
    parser.CommentHandler = lambda text: open_nodes[-1][0].children.append(Node(COMMENT, text=text))
    try:
        parser.Parse(content.lstrip(), True)
    except UndertileError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise UndertileError(f"its XML is damaged: {error}") from error
    # Comments beside the root, such as a licence, are kept as its first children.
    outer = open_nodes[0][0]
    root = next(node for node in outer.children if node.tag != COMMENT)
    root.children[:0] = outer.all(COMMENT)
    return root


def dump(root: Node) -> bytes:
    text = "".join(['<?xml version="1.0" encoding="UTF-8"?>\n', *_lines(root, "")])
    if forbidden := FORBIDDEN.search(text):
        raise UndertileError(f"a name or property holds {forbidden[0]!r}, which XML cannot: write a .tmj file")
    return text.encode()


def _lines(node: Node, indent: str) -> Iterator[str]:
    if node.tag == COMMENT:
        yield f"{indent}<!--{node.text}-->\n"
        return
    attributes = "".join(f' {name}="{value.translate(VALUE_ESCAPES)}"' for name, value in node.attributes.items())
    opening, text = f"{indent}<{node.tag}{attributes}", node.text.translate(TEXT_ESCAPES)
    if node.children:
        yield f"{opening}>{text.rstrip()}\n"
        for child in node.children:
            yield from _lines(child, indent + " ")
        yield f"{indent}</{node.tag}>\n"
    else:
        yield f"{opening}>{text}</{node.tag}>\n" if text else f"{opening}/>\n"
