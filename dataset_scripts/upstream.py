"""Where a corpus's files come from: a pinned commit, or the user's own copy."""

import errno
import gzip
import hashlib
import logging
import tarfile
import zipfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from huggingface_hub.utils import get_session, httpx

from toponym_ner.errors import InputError
from toponym_ner.output import atomic_file

logger = logging.getLogger(__name__)

HOST = "https://raw.githubusercontent.com"
MAX_FILE_BYTES = 256 * 2**20  # for a download, or what is unpacked from one; MSRA's train file has 14 MB

Files = Mapping[str, Path]  # by upstream name


@dataclass(frozen=True, kw_only=True)
class Upstream:
    """Files in `folder` of a GitHub repository at `commit`, each with its SHA-256."""

    repository: str
    commit: str
    folder: str = ""
    checksums: Mapping[str, str]

    def url(self, name: str) -> str:
        """The address of one file."""
        return "/".join(filter(None, (HOST, self.repository, self.commit, self.folder, name)))

    def download(self, cache: Path) -> Files:
        """Fetch the files that `cache` lacks. A file appears there only whole and with the right checksum."""
        files = {name: cache / name for name in self.checksums}
        missing = [name for name, path in files.items() if not path.is_file() or sha256(path) != self.checksums[name]]
        if missing:
            logger.info("Downloading %d file(s) from %s", len(missing), self.repository)
        with ThreadPoolExecutor(4) as pool:
            # The first failure cancels the downloads that have not started.
            list(pool.map(lambda name: self._fetch(name, files[name]), missing))
        return files

    def _fetch(self, name: str, path: Path) -> None:
        url, advice = self.url(name), "run again, or fetch the corpus yourself and pass --data_dir"
        with atomic_file(path) as partial, partial.open("wb") as file:
            try:
                with get_session().stream("GET", url, timeout=30, follow_redirects=True) as response:
                    if not response.is_success:
                        raise InputError(f"the server answered {response.status_code}; {advice}", url)
                    _copy(response.iter_bytes(), file, url)
            except (httpx.HTTPError, ConnectionError) as error:
                raise InputError(f"the download failed ({error}); {advice}", url) from error
            file.close()
            if sha256(partial) != self.checksums[name]:
                raise InputError(f"the download has the wrong checksum; {advice}", url)

    def find(self, data_dir: Path) -> Files:
        """The files in the user's folder, which may also be a clone of the whole repository."""
        if not data_dir.is_dir():
            raise InputError("no such folder (--data_dir)", data_dir)
        if (data_dir / self.folder).is_dir():
            data_dir /= self.folder
        files = {name: data_dir / name for name in self.checksums}
        missing = [name for name, path in files.items() if not path.is_file()]
        if missing:
            more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
            raise InputError(f"lacks {missing[0]}{more}; get it from {self.url(missing[0])}", data_dir)
        return files


def sha256(path: Path) -> str:
    """A file's checksum."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def unpacked(archive: Path, member: str) -> Iterator[Path]:
    """A temporary copy of one file in a zip or tar.gz archive. No name or link inside decides where it goes."""
    with TemporaryDirectory() as folder:
        path = Path(folder, Path(member).name)
        with path.open("wb") as file:
            try:
                with _open_member(archive, member) as source:
                    _copy(iter(lambda: source.read(2**20), b""), file, f"{archive}: {member}")
            except KeyError:
                raise InputError(f"the archive has no file {member}", archive) from None
            except InputError:
                raise
            except Exception as error:  # each kind of archive and compression has errors of its own
                if getattr(error, "errno", None) == errno.ENOSPC:
                    raise
                raise InputError(f"the archive is damaged ({' '.join(str(error).split())})", archive) from error
        yield path


@contextmanager
def _open_member(archive: Path, member: str) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        if archive.suffix == ".zip":
            yield stack.enter_context(stack.enter_context(zipfile.ZipFile(archive)).open(member))
            return
        # Unpacked to its end first: only there does gzip check its checksum.
        packed, plain = stack.enter_context(gzip.open(archive)), stack.enter_context(TemporaryFile())
        _copy(iter(lambda: packed.read(2**20), b""), plain, str(archive))
        plain.seek(0)
        tar = stack.enter_context(tarfile.open(fileobj=plain, mode="r:"))
        for entry in tar:
            if entry.isfile() and entry.name.removeprefix("./") == member and (source := tar.extractfile(entry)):
                yield source
                return
        raise KeyError(member)


def _copy(chunks: Iterator[bytes], file: IO[bytes], origin: str) -> None:
    for chunk in chunks:
        file.write(chunk)
        if file.tell() > MAX_FILE_BYTES:
            raise InputError(f"larger than the limit of {MAX_FILE_BYTES // 2**20} MB", origin)
