"""The outcomes in a JUnit XML report, read as a stream: most of a large one is captured output."""

from typing import BinaryIO
from xml.parsers import expat

from shippies.results import Outcome
from shippies.suite.probe.wire import DETAILED_FAILURES, FIELD_LIMIT
from shippies.suite.transcript import PASSED, add_outcome

MAX_DEPTH, LARGEST_TAG = 100, 16_000_000
CHUNK = 1 << 20
NOT_PASSED = ("failure", "error", "skipped")


class Report:
    """Raises `ValueError` for one that cannot be read."""

    def __init__(self, file: BinaryIO) -> None:
        self.outcomes: dict[str, Outcome] = {}
        """By `classname.name`."""
        self.by_pytest = False
        self._open: list[tuple[str, dict[str, str]]] = []
        self._text = ""
        self._failures = 0
        try:
            self._read(file)
        except (expat.ExpatError, LookupError) as error:
            raise ValueError(error) from None

    def _read(self, file: BinaryIO) -> None:
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.EntityDeclHandler = self._add_text, _refuse_entity
        while chunk := file.read(CHUNK):
            parser.Parse(chunk)
            # expat holds an unfinished tag, and parses it again with each chunk.
            if file.tell() - parser.CurrentByteIndex > LARGEST_TAG:
                raise ValueError(f"one of its tags is over {LARGEST_TAG // 10**6} MB")
        parser.Parse(b"", True)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if len(self._open) == MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")
        tag = name.rpartition(" ")[2]
        is_top = tag == "testsuite" and len(self._open) == 1
        self.by_pytest |= is_top and attributes.get("name") == "pytest"
        self._open.append((tag, attributes))
        if tag in NOT_PASSED:
            self._text = ""

    def _add_text(self, text: str) -> None:
        if self._open[-1][0] in NOT_PASSED:
            self._text += text
        if len(self._text) > FIELD_LIMIT:
            self._text = self._text[: FIELD_LIMIT // 2] + self._text[-FIELD_LIMIT // 2 :]

    def _end(self, _name: str) -> None:
        tag, attributes = self._open.pop()
        if tag == "testcase":
            add_outcome(self.outcomes, _id_of(attributes), PASSED)
        elif tag in NOT_PASSED and self._open and self._open[-1][0] == "testcase":
            add_outcome(self.outcomes, _id_of(self._open[-1][1]), self._outcome(tag, attributes))

    def _outcome(self, tag: str, attributes: dict[str, str]) -> Outcome:
        text = self._text.strip()
        message = (attributes.get("message") or text).strip().partition("\n")[0][:FIELD_LIMIT]
        if tag == "skipped":
            return Outcome("skipped", message)
        self._failures += 1
        return Outcome("failed", message, text if self._failures <= DETAILED_FAILURES else "")


def _id_of(case: dict[str, str]) -> str:
    return ".".join(filter(None, [case.get("classname"), case.get("name")]))


def _refuse_entity(*_declaration: object) -> None:
    raise ValueError("it declares an entity, which could expand without end")
