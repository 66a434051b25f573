"""Keep each species' most confident events, as `decode --top` does and as `merge` does again for its shards."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from birdhmm.core.labels import UNKNOWN

TOP = "top"  # the column that holds N in a table of each species' N best
Cells = TypeVar("Cells", bound=Sequence[object])


def best_rows(rows: Iterable[Cells], count: int) -> list[Cells]:
    """The `count` best named rows of each species, by species and then best first. Memory holds only those.

    Rows begin with path, start, end, species and confidence. Ties go by path and time, and not by the rows' order.
    """
    heaps: defaultdict[object, list[tuple[float, str, float, int, Cells]]] = defaultdict(list)
    for number, row in enumerate(rows):
        if row[3] != UNKNOWN:
            push = heapq.heappush if len(heaps[row[3]]) < count else heapq.heappushpop
            push(heaps[row[3]], (float(str(row[4])), str(row[0]), float(str(row[1])), number, row))
    return [entry[-1] for species in sorted(heaps, key=str) for entry in sorted(heaps[species], reverse=True)]
