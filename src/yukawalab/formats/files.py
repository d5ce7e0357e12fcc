"""Finding the user's files, and the reader for each."""

import glob
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from yukawalab.checksums import remembered_checksum
from yukawalab.config.base import TableLayout
from yukawalab.errors import InputError
from yukawalab.formats.readers.base import EventFile, decompressed, naming_failures
from yukawalab.formats.readers.delphes import DelphesFile
from yukawalab.formats.readers.edm4hep import GENERATED, Edm4hepFile
from yukawalab.formats.readers.hepmc import HepMCFile
from yukawalab.formats.readers.lhe import LHEFile
from yukawalab.formats.readers.own import ParticleShard
from yukawalab.formats.readers.root_tree import open_root
from yukawalab.formats.readers.tables import CsvTable, ParquetTable, RootTable, TableFile
from yukawalab.formats.readers.tuple_text import TupleFile

AnyFile = EventFile | TableFile
HEAD_BYTES = 200_000  # a TUPLE file starts with its generator's log
MARKERS: dict[bytes, type[EventFile]] = {
    b"<LesHouchesEvents": LHEFile,
    b"HepMC::": HepMCFile,
    b"TUPLE": TupleFile,
}


def find_files(patterns: Iterable[str | Path]) -> list[Path]:
    """In the order given, and sorted within a glob. A file that two patterns match comes once."""
    found: dict[Path, Path] = {}
    for pattern in map(str, patterns):
        # Path.glob takes no absolute pattern.
        matches = [pattern] if Path(pattern).is_file() else sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
        files = [Path(match) for match in matches if Path(match).is_file()]
        if not files:
            raise InputError(
                f"{pattern} is a folder: name its files" if Path(pattern).is_dir() else f"no file matches {pattern}"
            )
        found |= {path.resolve(): path for path in files}
    return list(found.values())


@dataclass(frozen=True)
class FileVersion:
    """A user's file as an argument of a task, which is redone when the file's content changes."""

    name: str
    size: int
    checksum: str

    @classmethod
    def of(cls, path: Path) -> Self:
        return cls(str(path.resolve()), path.stat().st_size, remembered_checksum(path))

    @property
    def path(self) -> Path:
        return Path(self.name)

    def open(self, layout: TableLayout) -> AnyFile:
        return open_file(self.path, layout)


def open_file(path: Path, layout: TableLayout) -> AnyFile:
    """By the file's content; only CSV goes by its suffix."""
    with naming_failures(path):
        with decompressed(path) as file:
            head = file.read(HEAD_BYTES)
        if head.startswith(b"root"):
            return _open_root(path, layout)
        if head.startswith(b"PAR1"):
            table = ParquetTable(path, layout)
            return ParticleShard(path) if {"particles", "partons"} <= set(table.names) else table
    if ".csv" in (suffix.lower() for suffix in path.suffixes[-2:]):
        return CsvTable(path, layout)
    for marker, reader in MARKERS.items():
        if marker in head:
            return reader(path)
    formats = "Delphes, EDM4hep, HepMC, LHE, TUPLE, ROOT, Parquet or .csv"
    raise InputError(f"{path} is none of {formats}" if head else f"{path} is empty")


def _open_root(path: Path, layout: TableLayout) -> AnyFile:
    with open_root(path) as file:
        if path.stat().st_size < file.file.fEND:
            raise EOFError(f"it has {path.stat().st_size} of its {file.file.fEND} bytes")
        if DelphesFile.tree in file:
            return DelphesFile(path)
        if file.classnames(cycle=False).get(Edm4hepFile.tree) == "TTree":
            branches = set(file[Edm4hepFile.tree].keys(full_paths=False))
            if branches & {Edm4hepFile.measured_branch, *(f"{name}.generatorStatus" for name in GENERATED)}:
                return Edm4hepFile(path)
    return RootTable(path, layout)
