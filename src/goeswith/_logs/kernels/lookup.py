"""A hash table from 64-bit keys to their positions in an array."""

from goeswith._core.kernel import kernel, unsigned
from goeswith._logs.kernels.fields import Ints, Longs
from goeswith._logs.kernels.instructions import scramble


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
    for index in range(len(keys)):
        if index and keys[index] == keys[index - 1]:  # Logs are full of runs.
            codes[index] = codes[index - 1]
            continue
        slot = unsigned(scramble(keys[index])) & mask
        while table[slot] and known[unsigned(table[slot] - 1)] != keys[index]:
            slot = (slot + unsigned(1)) & mask
        if room and not table[slot]:
            if count == room:
                return index, count
            known[count], firsts[count - before] = keys[index], index
            count += 1
            table[slot] = count
        codes[index] = table[slot] - 1
    return len(keys), count
