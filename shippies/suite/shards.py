"""Splitting a suite into parts of about equal length, by how long each test file took before."""

from collections.abc import Mapping

import msgspec

from shippies.store import Store


def balance(seconds: Mapping[str, float], count: int) -> dict[str, int]:
    """The shard of each file: longest first, each to the shard with the least so far."""
    loads = [0.0] * count
    shards = {}
    for path in sorted(seconds, key=lambda path: (-seconds[path], path)):
        shards[path] = loads.index(min(loads))
        loads[shards[path]] += seconds[path]
    return shards


def recorded_seconds(store: Store) -> dict[str, float]:
    try:
        data = (store.folder / "durations.json").read_bytes()
        return msgspec.json.decode(data, type=dict[str, float])
    except (FileNotFoundError, msgspec.DecodeError):
        return {}  # Only the balance suffers.


def record_seconds(store: Store, seconds: Mapping[str, float]) -> None:
    (store.folder / "durations.json").write_bytes(msgspec.json.encode(dict(seconds)))
