"""A hash table from 64-bit keys to their positions in an array."""

from goeswith._core.kernel import kernel, unsigned
from goeswith._logs.kernels.fields import Ints, Longs
from goeswith._logs.kernels.instructions import scramble


@kernel
def look_up(keys: Longs, table: Ints, known: Longs, count: int, add: bool, codes: Ints) -> int:
    """Set `codes` to each key's position in `known[:count]`. Returns the new count.

    A key that is not there is appended if `add`, and else gets -1. A slot of `table` holds a
    position plus one; its size is a power of two, above the most that `known` can take.
    """
    mask = unsigned(len(table) - 1)
    for index in range(len(keys)):
        slot = unsigned(scramble(keys[index])) & mask
        while table[slot] and known[unsigned(table[slot] - 1)] != keys[index]:
            slot = (slot + unsigned(1)) & mask
        if add and not table[slot]:
            known[count] = keys[index]
            count += 1
            table[slot] = count
        codes[index] = table[slot] - 1
    return count
