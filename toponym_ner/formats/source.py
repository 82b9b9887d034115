"""One input file as every reader sees it: its bytes, its text, and the user's choices about it."""

import io
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from toponym_ner.errors import InputError

MAX_BYTES = 256 * 2**20  # of a file that is read whole, and of one line of a file that is streamed
MAX_DEPTH = 200  # of elements, brackets and JSON values
STANDARD_INPUT = Path("-")

_SAMPLE_BYTES = 2**20
_HEAD_CHARACTERS = 2**16
_CODECS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5hkscs", "cp950")
# Almost any bytes are valid in this one, a damaged Chinese file's too, so it is used only when asked for.
_WESTERN = "cp1252"


@dataclass
class Source:
    """A file to read. `notes` counts what readers left out or changed: message -> (count, first place)."""

    path: Path
    encoding: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    labelled: bool = True
    name: str = ""
    notes: dict[str, tuple[int, str]] = field(default_factory=dict)

    def error(self, cause: str, line: int | None = None) -> InputError:
        """An error that names this file."""
        return InputError(cause, self.path, line)

    def note(self, message: str, line: int | None = None, count: int = 1) -> None:
        """Count something that the user should hear about once, after the last file."""
        total, first = self.notes.get(message) or (0, f"{self.path}:{line}" if line else str(self.path))
        if count:
            self.notes[message] = (total + count, first)

    def too_large(self, what: str = "the file", line: int | None = None) -> InputError:
        """The refusal of input past the size limit."""
        return self.error(f"{what} is larger than the limit of {MAX_BYTES // 2**20} MB; split it", line)

    @cached_property
    def _piped(self) -> bytes | None:
        """The content of a pipe, which can be read only once."""
        if self.path == STANDARD_INPUT:
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        elif self.path.is_file():
            return None
        else:
            with self.path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise self.too_large()
        return data

    def open(self) -> BinaryIO:
        """The bytes, from the start."""
        return self.path.open("rb") if self._piped is None else io.BytesIO(self._piped)

    @cached_property
    def sample(self) -> bytes:
        """The first bytes."""
        with self.open() as file:
            return file.read(_SAMPLE_BYTES)

    @cached_property
    def _codec(self) -> str:
        import chardet

        codec = self.encoding or chardet.detect(
            self.sample,
            max_bytes=_SAMPLE_BYTES - 1,
            include_encodings=(*_CODECS, _WESTERN),
            compat_names=False,
            no_match_encoding=None,
        ).get("encoding")
        if codec is None or (codec == _WESTERN and not self.encoding):
            raise self.error(
                "not text in UTF-8, UTF-16, GB18030 or Big5; if it is undamaged text in another encoding, "
                f"name that, as in --encoding {_WESTERN}"
            )
        return "utf-8" if codec == "ascii" else codec

    def _open_text(self, errors: str = "strict") -> io.TextIOWrapper:
        codec, file = self._codec, self.open()
        try:
            return io.TextIOWrapper(file, codec, errors, newline="")
        except LookupError:
            file.close()
            raise self.error(f'"{codec}" is not an encoding (expected, for example, gb18030)') from None

    def _undecodable(self) -> InputError:
        line = None
        try:
            with self._open_text("replace") as file:
                line = next((number for number, text in enumerate(file, 1) if "\ufffd" in text), None)
        except UnicodeError:  # UTF-16 without its byte order mark
            pass
        return self.error(f"not valid {self._codec}: the file is damaged, or needs another --encoding", line)

    def _read(self, size: int) -> str:
        try:
            with self._open_text() as file:
                return file.read(size).removeprefix("\ufeff")
        except UnicodeError:
            raise self._undecodable() from None

    @cached_property
    def head(self) -> str:
        """The start of the text, to recognise the format by."""
        return self._read(_HEAD_CHARACTERS)

    def head_lines(self) -> list[str]:
        """The whole lines of `head`, with their line ends."""
        lines = io.StringIO(self.head, newline="").readlines()
        return lines if len(self.head) < _HEAD_CHARACTERS - 1 else lines[:-1]

    def check_size(self) -> None:
        """Refuse a file that is too large to hold in memory."""
        if self._piped is None and self.path.stat().st_size > MAX_BYTES:
            raise self.too_large()

    @cached_property
    def text(self) -> str:
        """The whole text, with its line ends untouched."""
        self.check_size()
        return self._read(-1)

    def lines(self) -> Iterator[str]:
        """Stream the lines, with their line ends. Only LF, CR and CRLF end a line."""
        try:
            with self._open_text() as file:
                line, number = file.readline(MAX_BYTES).removeprefix("\ufeff"), 1
                while line:
                    if len(line) >= MAX_BYTES - 1:
                        raise self.too_large("the line", number)
                    yield line
                    line, number = file.readline(MAX_BYTES), number + 1
        except UnicodeError:
            raise self._undecodable() from None


def count_line_ends(text: str, start: int, end: int) -> int:
    """The number of line ends, of any kind, in `text[start:end]`."""
    return text.count("\n", start, end) + text.count("\r", start, end) - text.count("\r\n", start, end)
