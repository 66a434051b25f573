"""Viterbi from every start and at five pitches, for many HMMs. The lanes of a vector hold consecutive starts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray, IntArray, offsets_of
from birdhmm.frontend.snr import SNR_BANDS, STEP_DB, Snr
from birdhmm.jit.kernels import IMPOSSIBLE, inline, kernel
from birdhmm.jit.vectors import (
    LANES,
    Vector,
    add_products,
    aligned,
    as_floats,
    greater,
    load,
    maximum,
    no_products,
    paired,
    splat,
    sqrt,
    store,
    transpose,
)
from birdhmm.species.matcher.model import (
    EMPTY_ROWS,
    MAX_SHIFT,
    MEAN_STEPS,
    STATE_SLICES,
    TAP_SLICES,
    TAPS,
    Bank,
    PhraseHmm,
)

CELL_SLICES = LANES  # the search keeps the best match whose middle lies in each cell of time
BLOCK_CELLS = 64  # searched at once, so that they stay in the cache
_GAP_CELLS = 2  # of silence between the parts of a strip
SHIFTS = 2 * MAX_SHIFT + 1
PAD = 96  # slices either side of a block: half of the longest HMM, its drift, and the reach of the smoothing
LEAST_VARIANCE = 0.02  # added for each value so that a patch of silence matches nothing
_NATS = STEP_DB * np.log(10) / 10
_CONTRAST_STEPS = 512  # to a nat, when it is rounded to 16 bits; a state's sum of products then fits in 32 bits
_BOX, _SUBTRACTED = 19, 0.5  # twice over, a box of 19 slices is close to a Gaussian with a deviation of 8


class Block(NamedTuple):
    """A stretch of contrast and its running sums: (bands, slices), padded by MAX_SHIFT bands and PAD slices."""

    contrast: FloatArray  # the SNR in nats, less half of its running mean, which takes out most of an echo
    sums: FloatArray  # of the contrast, over a state's taps and all lower bands
    squares: FloatArray
    pairs: IntArray  # the contrast of each even band and the next, `paired`


class Matches(NamedTuple):
    """The best path of each HMM whose middle lies in each cell. Both arrays have shape (HMMs, cells)."""

    score: FloatArray
    place: IntArray  # the middle slice within the cell, times SHIFTS, plus the shift from the lowest


def starts_and_shifts(places: IntArray, cells: IntArray, states: IntArray | int) -> tuple[IntArray, IntArray]:
    """Of matches in these cells, the first slice and the shift in bands."""
    lane, shift = np.divmod(places.astype(np.int64), SHIFTS)
    return cells * CELL_SLICES + lane - states * STATE_SLICES // 2, shift - MAX_SHIFT


def cells_in(slices: int) -> int:
    """How many cells cover so many slices."""
    return -(-slices // CELL_SLICES)


def block_of(snr: Snr, first_cell: int, cells: int) -> Block:
    """Prepare these cells of `snr` for the search. Beyond its ends lies the noise floor."""
    first, width = first_cell * CELL_SLICES - PAD, (cells | 1) * CELL_SLICES + 2 * PAD
    rows = np.zeros((width + 2 * _BOX, SNR_BANDS), np.uint8)
    known = snr[max(0, first - _BOX) : first + width + _BOX]
    rows[max(0, _BOX - first) :][: len(known)] = known
    shape = SNR_BANDS + 2 * MAX_SHIFT + 1, width
    contrast, sums, squares = (aligned(shape[0] * width).reshape(shape) for _ in range(3))
    block = Block(contrast, sums, squares, aligned(shape[0] // 2 * width).view(np.int32).reshape(-1, width))
    _prepare(rows, *block)
    return block


def contrast_of(snr: Snr) -> FloatArray:
    """What the HMMs are matched with, in nats: the SNR less half of its running mean. Shape (SNR_BANDS, slices)."""
    contrast = block_of(snr, 0, cells_in(len(snr))).contrast
    return contrast[MAX_SHIFT : MAX_SHIFT + SNR_BANDS, PAD : PAD + len(snr)]


class Strip:
    """SNR spectrograms end to end, so that one search covers them all."""

    def __init__(self, parts: Sequence[Snr]) -> None:
        sizes = [cells_in(len(part)) for part in parts]
        firsts = offsets_of(np.add(sizes, _GAP_CELLS))
        self.snr = np.zeros((firsts[-1] * CELL_SLICES, SNR_BANDS), np.uint8)
        self.part = np.full(firsts[-1], -1)  # of each cell; -1 between parts
        self.first_cells = firsts[:-1]
        for number, (part, first, size) in enumerate(zip(parts, firsts, sizes, strict=False)):
            self.snr[first * CELL_SLICES :][: len(part)] = part
            self.part[first : first + size] = number
        self.contrast = contrast_of(self.snr)


def search(snr: Snr, bank: Bank, wanted: BoolArray | None = None, into: Matches | None = None) -> Matches:
    """Each HMM's best path in each cell of `snr`, over all starts and pitch shifts.

    `wanted`, shape (HMMs, cells), limits the search. Matches elsewhere score IMPOSSIBLE, or stay as they are in `into`.
    """
    shape = len(bank.shapes), cells_in(len(snr))
    found = into or Matches(np.full(shape, IMPOSSIBLE, np.float32), np.zeros(shape, np.int8))
    wanted = np.ones(shape, bool) if wanted is None else wanted
    for first in range(0, shape[1], BLOCK_CELLS):
        own = wanted[:, first : first + BLOCK_CELLS]
        if len(hmms := np.flatnonzero(own.any(axis=1))):
            rows, edges = np.nonzero(np.diff(own[hmms], axis=1, prepend=False, append=False))
            runs = np.column_stack([hmms[rows[::2]], edges[::2], edges[1::2]])
            _search(block_of(snr, first, own.shape[1]), bank, runs, first, *found)
    return found


def cut_out(contrast: FloatArray, hmm: PhraseHmm, shift: int, first: int, end: int) -> FloatArray:
    """These slices of an HMM's bands, with zeros beyond the edges."""
    low, patch = hmm.low_band + shift, np.zeros((hmm.bands, end - first), np.float32)
    known = contrast[max(0, low) : low + hmm.bands, max(0, first) : max(0, end)]
    patch[max(0, -low) :, max(0, -first) :][: known.shape[0], : known.shape[1]] = known
    return patch


def align(contrast: FloatArray, hmm: PhraseHmm, start: int, shift: int) -> tuple[IntArray, FloatArray]:
    """The slice at which each state of a match begins, and the contrast under the states, shaped as the means."""
    states, drifts = hmm.states, np.arange(-hmm.states, hmm.states + 1)
    near = cut_out(contrast, hmm, shift, start - states, start + hmm.slices + states)
    nominal = STATE_SLICES * np.arange(states)
    columns = (nominal[:, None] + drifts + states)[..., None] + TAP_SLICES * np.arange(TAPS)
    total = np.einsum("sbj,bsdj->sd", hmm.means, near[:, columns])
    costs = hmm.slip_costs * near[:, states:-states].std() * np.sqrt(hmm.means.size)
    slips = np.zeros((states, len(drifts) - 2), np.int64)
    for s in range(states - 2, -1, -1):
        choices = np.array([total[s + 1, 1:-1], total[s + 1, :-2] - costs[s, 0], total[s + 1, 2:] - costs[s, 1]])
        total[s, 1:-1] += choices.max(axis=0)
        slips[s] = np.array([0, -1, 1])[choices.argmax(axis=0)]
    path = np.zeros(states, np.int64)
    for s in range(states - 1):
        path[s + 1] = path[s] + slips[s, path[s] + states - 1]
    return start + nominal + path, near[:, columns[np.arange(states), path + states]].transpose(1, 0, 2)


@kernel
def _prepare(rows: Snr, contrast: FloatArray, sums: FloatArray, squares: FloatArray, pairs: IntArray) -> None:
    """Fill a Block. The running means are sums of integers, so no value depends on where its block begins."""
    width = contrast.shape[1]
    boxed, total = np.zeros((len(rows) - _BOX + 1, SNR_BANDS), np.int32), np.zeros(SNR_BANDS, np.int32)
    for t in range(len(rows)):
        for b in range(SNR_BANDS):
            total[b] += rows[t, b]
        if t >= _BOX - 1:
            for b in range(SNR_BANDS):
                boxed[t - _BOX + 1, b] = total[b]
                total[b] -= rows[t - _BOX + 1, b]
    total[:] = 0
    for t in range(1, _BOX):
        total += boxed[t]
    contrast[:MAX_SHIFT] = contrast[MAX_SHIFT + SNR_BANDS :] = sums[0] = squares[0] = 0
    tile = np.empty((LANES, SNR_BANDS), np.float32)
    for first in range(0, width, LANES):
        for lane in range(LANES):
            t = first + lane
            here, entering, leaving, out = rows[t + _BOX], boxed[t + _BOX], boxed[t + 1], tile[lane]
            for b in range(SNR_BANDS):
                total[b] += entering[b]
                out[b] = np.float32(here[b]) - np.float32(total[b]) * np.float32(_SUBTRACTED / _BOX**2)
                out[b] *= np.float32(_NATS)
                total[b] -= leaving[b]
        for b in range(0, SNR_BANDS, LANES):
            transpose(tile, b, SNR_BANDS, contrast, (b + MAX_SHIFT) * width + first, width)
    for b in range(len(pairs)):
        low, high, both = contrast[2 * b], contrast[2 * b + 1], pairs[b]
        for t in range(width):
            both[t] = paired(_rounded(low[t]), _rounded(high[t]))
    for b in range(len(contrast) - 1):
        for at in range(b * width, (b + 1) * width, LANES):
            plain, square = load(sums, at), load(squares, at)
            for j in range(TAPS):
                cell = load(contrast, at + j * TAP_SLICES)
                plain += cell
                square += cell * cell
            store(sums, at + width, plain)
            store(squares, at + width, square)


@inline
def _rounded(contrast: float) -> np.int32:
    """To the nearest step. It is made positive first, since a conversion truncates towards zero."""
    return np.int32(np.int32(contrast * np.float32(_CONTRAST_STEPS) + np.float32(16384.5)) - 16384)


@kernel
def _search(block: Block, bank: Bank, runs: IntArray, block_cell: int, score: FloatArray, place: IntArray) -> None:
    """A run is an HMM, and its first and end cell within the block.

    Viterbi goes backwards through the states. A column is a start, had no state slipped, so a slip is one column.
    """
    pairs, width, means = block.pairs, block.pairs.shape[1], bank.means
    stride = (BLOCK_CELLS + 3) * LANES
    norms, later, here = aligned(SHIFTS * stride), aligned((SHIFTS + 1) * stride), aligned((SHIFTS + 1) * stride)
    later[:] = here[:] = IMPOSSIBLE
    best = aligned(2 * LANES)
    for run in range(len(runs)):
        h, first_cell, cells = runs[run, 0], block_cell + runs[run, 1], runs[run, 2] - runs[run, 1]
        states, bands, low_band = bank.shapes[h, 0], bank.shapes[h, 1], bank.shapes[h, 2]
        columns = (cells + 2) * LANES  # a cell to spare on either side, which no path can drift out of
        start = PAD + (runs[run, 1] - 1) * LANES - states * STATE_SLICES // 2
        _norms(block, low_band * width + start, states, bands, columns, stride, norms)
        odd = low_band % 2
        for s in range(states - 1, -1, -1):
            own = bank.offsets[h] + (s * (bands + 2 * EMPTY_ROWS) + 1 - odd) * TAPS
            step = later, norms, bank.slip_costs[h, s, 0], bank.slip_costs[h, s, 1], s == states - 1
            for n in range(0, columns, LANES):
                sums = no_products(), no_products(), no_products(), no_products(), no_products()
                origin = low_band // 2 * width + start + s * STATE_SLICES + n
                for tap in range(TAPS):  # as the inner loop it would be unrolled, and spill the sums to memory
                    for row in range((bands + 2 * MAX_SHIFT + odd + 1) // 2):
                        at = origin + row * width + tap * TAP_SLICES
                        sums = _add_tap(sums, pairs, at, means, own + 2 * row * TAPS + tap)
                for shift, total in enumerate(sums):
                    fit = as_floats(total) * (1 / MEAN_STEPS / _CONTRAST_STEPS)
                    store(here, shift * stride + n + LANES, fit + _onward(shift * stride + n, *step))
            later, here = here, later
        for cell in range(cells):
            top, top_shift = splat(IMPOSSIBLE), splat(0)
            for shift in range(SHIFTS):
                at = shift * stride + (cell + 1) * LANES
                correlation = load(later, at + LANES) / load(norms, at)
                top_shift += greater(correlation, top) * (shift - top_shift)
                top = maximum(correlation, top)
            store(best, 0, top)
            store(best, LANES, top_shift)
            lane = 0
            for other in range(1, LANES):
                lane = other if best[other] > best[lane] else lane
            score[h, first_cell + cell] = best[lane]
            place[h, first_cell + cell] = lane * SHIFTS + np.int64(best[LANES + lane])


@inline
def _add_tap(sums: tuple[Vector, ...], pairs: IntArray, at: int, means: IntArray, mean: int) -> tuple[Vector, ...]:
    """Add one slice of two bands to the sums of all five pitches."""
    return (
        add_products(sums[0], pairs, at, means[np.uint64(mean + 4 * TAPS)]),
        add_products(sums[1], pairs, at, means[np.uint64(mean + 3 * TAPS)]),
        add_products(sums[2], pairs, at, means[np.uint64(mean + 2 * TAPS)]),
        add_products(sums[3], pairs, at, means[np.uint64(mean + TAPS)]),
        add_products(sums[4], pairs, at, means[np.uint64(mean)]),
    )


@inline
def _onward(at: int, later: FloatArray, norms: FloatArray, early: float, late: float, last: bool) -> Vector:
    """The best score of the remaining states, if the next begins on time, early or late."""
    if last:
        return splat(0)
    norm = load(norms, at)
    slipped = maximum(load(later, at + LANES - 1) - norm * early, load(later, at + LANES + 1) - norm * late)
    return maximum(load(later, at + LANES), slipped)


@inline
def _norms(block: Block, origin: int, states: int, bands: int, columns: int, stride: int, norms: FloatArray) -> None:
    """The root of the sum of squared deviations, in the box that an HMM covers if no state slips."""
    width, size = block.contrast.shape[1], states * bands * TAPS
    for shift in range(SHIFTS):
        for n in range(0, columns, LANES):
            plain = square = splat(0)
            for s in range(states):
                at = origin + shift * width + s * STATE_SLICES + n
                plain += load(block.sums, at + bands * width) - load(block.sums, at)
                square += load(block.squares, at + bands * width) - load(block.squares, at)
            deviations = maximum(square - plain * plain * (1 / size), 0) + LEAST_VARIANCE * size
            store(norms, shift * stride + n, sqrt(deviations))
