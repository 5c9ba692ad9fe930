"""The bytes of many files. Every search reads them all, so they are kept, but not at any size."""

import zlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from shippies.tree import Tree

KEPT_PLAIN = 64_000_000
"""Bytes. Files past these are kept compressed."""


@dataclass(frozen=True, slots=True)
class Packed:
    data: bytes


Kept = Mapping[str, bytes | Packed]


class Contents(Mapping[str, bytes]):
    def __init__(self, kept: Kept) -> None:
        self.kept = kept

    @classmethod
    def of(cls, tree: Tree, paths: Collection[str], known: Kept) -> "Contents":
        """In the order of `paths`, less the files that are too large to search."""
        kept = dict(known)
        room = KEPT_PLAIN - sum(len(data) for data in kept.values() if isinstance(data, bytes))
        for path, data in tree.scan([path for path in paths if path not in known]):
            room -= len(data)
            kept[path] = data if room >= 0 else Packed(zlib.compress(data, 1))
        return cls({path: kept[path] for path in paths if path in kept})

    def __getitem__(self, path: str) -> bytes:
        data = self.kept[path]
        return data if isinstance(data, bytes) else zlib.decompress(data.data)

    def __contains__(self, path: object) -> bool:
        return path in self.kept

    def __iter__(self) -> Iterator[str]:
        return iter(self.kept)

    def __len__(self) -> int:
        return len(self.kept)
