"""Reads the README and the docs: their code blocks, commands, links and headings."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness import REPOSITORY

PATHS = [*REPOSITORY.glob("*.md"), REPOSITORY / "e2e" / "README.md", *(REPOSITORY / "docs").rglob("*.md")]
FENCE = re.compile(r"^( *)```(.*)\n((?s:.*?))^\1```$", re.MULTILINE)
SPAN = re.compile(r"(`+)(.+?)\1(?!`)", re.DOTALL)
SHELL_OPERATOR = re.compile(r"[|&;<>()]+")
ASSIGNMENT = re.compile(r"\w+=.*")


@dataclass(frozen=True)
class Block:
    where: str
    language: str
    label: str  # what follows the language on the fence
    text: str


@dataclass(frozen=True)
class Page:
    path: Path
    blocks: list[Block]
    prose: str

    @property
    def name(self) -> str:
        return str(self.path.relative_to(REPOSITORY))

    def spans(self) -> list[str]:
        """The code within sentences and tables."""
        return [" ".join(text.split()) for _, text in SPAN.findall(self.prose)]

    def links(self) -> list[str]:
        return re.findall(r'(?:\]\(|src=")([^)"\s]+)', SPAN.sub("", self.prose))

    def anchors(self) -> set[str]:
        """As GitHub makes them from the headings."""
        headings = re.findall(r"^#+ (.+)", self.prose, re.MULTILINE)
        slugs = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
        return {f"{slug}-{number}" if number else slug for slug, count in slugs.items() for number in range(count)}

    def commands(self) -> Iterator[list[str]]:
        """The words of each command in the page's shell blocks."""
        for block in self.blocks:
            if block.language == "sh":
                lines = block.text.replace("\\\n", "").splitlines()
            elif block.language == "console":
                lines = [line for line, _ in transcript(block)]
            else:
                continue
            for line in lines:
                yield from split(line)


@cache
def read(path: Path) -> Page:
    text, blocks = path.read_text(), []
    for fence in FENCE.finditer(text):
        line = text.count("\n", 0, fence.start()) + 1
        language, _, label = fence[2].partition(" ")
        blocks.append(Block(f"{path.relative_to(REPOSITORY)}:{line}", language, label, fence[3]))
    return Page(path, blocks, FENCE.sub("", text))


def pages() -> list[Page]:
    return [read(path) for path in sorted(PATHS)]


def transcript(block: Block) -> list[tuple[str, str]]:
    """Each command of a console block, with what it prints."""
    entries = (entry.partition("\n") for entry in re.split(r"^\$ ", block.text, flags=re.MULTILINE)[1:])
    return [(command, output) for command, _, output in entries]


def split(line: str) -> Iterator[list[str]]:
    """The commands of a line of shell, each from its program's name on."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words: list[str] = []
    for word in [*lexer, ";"]:
        if SHELL_OPERATOR.fullmatch(word):
            if words:
                yield [*words[1:], "INPUT"] if words[0] == "xargs" else words
            words = []
        elif words or not ASSIGNMENT.fullmatch(word):
            words.append(word.removeprefix("dist/bin/"))
