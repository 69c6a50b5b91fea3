"""Splitting of a lesson's Markdown into pages, and of each page into text, options and `lesson` blocks."""

import re
from dataclasses import dataclass, field

from markdown_it import MarkdownIt

# Without the "code" rule, a fence or a heading may be indented by any amount.
_PARSER = MarkdownIt("commonmark").disable(["code", "html_block", "inline"])
_BOUNDARY_TYPES = ("heading_open", "fence")
_OPTION_PATTERN = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+\[([ xX])\]\s+(.*?)\s*")


@dataclass
class Section:
    """A `##` heading and its content. An option is a (text, is_checked) pair, and a block is TOML source."""

    heading: str
    text_lines: list[str] = field(default_factory=list)
    options: list[tuple[str, bool]] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)
    has_unclosed_block: bool = False

    @property
    def text(self) -> str:
        """The Markdown that remains without the options and the blocks."""
        return "\n".join(self.text_lines).strip()


def split_sections(text: str, default_heading: str) -> list[Section]:
    """Split the Markdown `text` at its `##` headings. Any content before the first one gets `default_heading`."""
    tokens, lines = _PARSER.parse(text), text.split("\n")
    token_indices = {
        token.map[0]: index for index, token in enumerate(tokens) if token.map and token.type in _BOUNDARY_TYPES
    }
    sections, line_index = [Section(default_heading)], 0
    while line_index < len(lines):
        section, end_index = sections[-1], line_index + 1
        token = tokens[token_indices[line_index]] if line_index in token_indices else None
        if token and token.type == "fence" and token.map:
            end_index = token.map[1]
            if token.info.casefold().split()[:1] == ["lesson"]:
                section.blocks.append(token.content)
                section.has_unclosed_block |= token.markup not in lines[end_index - 1] or end_index == line_index + 1
            else:
                section.text_lines += lines[line_index:end_index]
        elif token and token.markup == "##" and lines[line_index].lstrip().startswith("##"):
            sections.append(Section(tokens[token_indices[line_index] + 1].content))
        elif match := _OPTION_PATTERN.fullmatch(lines[line_index]):
            section.options.append((match[2], match[1] != " "))
        else:
            section.text_lines.append(lines[line_index])
        line_index = end_index
    preamble = sections[0]
    return sections if preamble.text or preamble.options or preamble.blocks else sections[1:]
