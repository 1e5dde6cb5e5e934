"""A hash table from 64-bit keys to their positions in an array."""

from goeswith._core.kernel import inlined, kernel, prefetch, unsigned
from goeswith._logs.kernels.fields import Ints, Longs
from goeswith._logs.kernels.instructions import GOLDEN_RATIO, mix

_AHEAD = 8
_CACHED_SLOTS = 1 << 13


@inlined
def _home(key: int, table: Ints) -> int:
    return unsigned(mix(key, GOLDEN_RATIO) & (len(table) - 1))


@kernel
def look_up(
    keys: Longs, table: Ints, known: Longs, count: int, room: int, codes: Ints, firsts: Ints
) -> tuple[int, int]:
    """Set `codes` to each key's position in `known[:count]`, appending those that are not there.

    `firsts` gets the index of each key that is appended. Once `known` holds `room` keys the loop
    stops; but with a `room` of 0 it goes on, and a missing key gets -1. Returns the keys done and
    the new count. A slot of `table` holds a position plus one; its size is a power of two.
    """
    mask, before = unsigned(len(table) - 1), count
    looks_ahead_until = len(keys) - 2 * _AHEAD if len(table) > _CACHED_SLOTS else 0
    for index in range(len(keys)):
        # A key waits for memory twice: for its slot, then for itself.
        if index < looks_ahead_until:
            prefetch(table, _home(keys[unsigned(index + 2 * _AHEAD)], table))
            prefetch(known, table[_home(keys[unsigned(index + _AHEAD)], table)] - 1)
        key = keys[index]
        slot = _home(key, table)
        while table[slot] and known[unsigned(table[slot] - 1)] != key:
            slot = (slot + unsigned(1)) & mask
        if room and not table[slot]:
            if count == room:
                return index, count
            known[count], firsts[count - before] = key, index
            count += 1
            table[slot] = count
        codes[index] = table[slot] - 1
    return len(keys), count
