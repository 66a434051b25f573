"""Regroup a stream of blocks, so that no result depends on the sizes in which audio is read.

Time is the last axis of every array here.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from birdhmm.core.arrays import FloatArray


def framed(blocks: Iterable[FloatArray], *, size: int, step: int, ahead: int = 0) -> Iterator[tuple[FloatArray, bool]]:
    """Yield `size` samples from every `step`, for as long as `ahead` more follow them, and then all that is left.

    Each piece comes with whether it is that last one, which may be empty. No blocks give no pieces.
    """
    waiting, count = [], 0
    for block in blocks:
        waiting.append(block)
        count += block.shape[-1]
        while count >= size + ahead:
            yield _joined(_cut(waiting, size)[0]), False
            waiting, count = _cut(waiting, step)[1], count - step
    if waiting:
        yield _joined(waiting), True


def overlapped(blocks: Iterable[FloatArray], *, step: int, overlap: int) -> Iterator[tuple[FloatArray, bool]]:
    """As `framed`, for a filter that takes any number of whole steps and `overlap` more samples.

    Only the seams between blocks are copied.
    """
    waiting, count = [], 0
    for block in blocks:
        before, count = count, count + block.shape[-1]
        waiting.append(block)
        for used in (before + -before % step, count):
            if (used := min(used, (count - overlap) // step * step)) > 0:
                yield _joined(_cut(waiting, used + overlap)[0]), False
                waiting, count = _cut(waiting, used)[1], count - used
    if waiting:
        yield _joined(waiting), True


def _cut(blocks: list[FloatArray], at: int) -> tuple[list[FloatArray], list[FloatArray]]:
    """Views of what lies before this sample, and of the rest. Neither list is empty."""
    k = 0
    while at >= blocks[k].shape[-1] and k < len(blocks) - 1:
        at, k = at - blocks[k].shape[-1], k + 1
    return [*blocks[:k], blocks[k][..., :at]], [blocks[k][..., at:], *blocks[k + 1 :]]


def _joined(blocks: list[FloatArray]) -> FloatArray:
    return np.concatenate(blocks, axis=-1) if len(blocks) > 1 else blocks[0]


def extended(blocks: Iterable[FloatArray], *, before: int, after: int = 0) -> Iterator[FloatArray]:
    """With the first sample repeated before the start, and the last after the end, so that an offset makes no click."""
    last = None
    for block in blocks:
        if block.size:
            if last is None:
                yield block[..., :1].repeat(before, axis=-1)
            yield (last := block)
    if last is not None:
        yield last[..., -1:].repeat(after, axis=-1)
