"""A streaming fourth-order Butterworth high-pass filter.

It filters the first differences of the samples, so a DC offset gives exactly zero. One matrix-vector product takes 12
differences and the 4 state variables to 12 outputs and the next state. scipy.signal.sosfilt gives the same output,
but importing it would slow the start of every command.
"""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from birdhmm.core.arrays import FloatArray, single
from birdhmm.dsp.blocks import extended, overlapped
from birdhmm.jit.kernels import kernel
from birdhmm.jit.vectors import LANES, greater, load, maximum, padded, splat, store

_STEP = LANES - 4  # samples filtered by one matrix product; the other 4 lanes hold the state
_BIAS = 1e-20  # keeps a decay into digital silence out of the slow subnormal range
_LEAST_OUTPUT = 1e-15  # smaller outputs become 0, so that digital silence stays silent despite the bias


def high_passed(blocks: Iterable[FloatArray], *, cutoff_hz: float, sample_rate_hz: int) -> Iterator[FloatArray]:
    """Filter blocks of shape (samples, channels), and yield float32 blocks of shape (channels, samples).

    The output does not depend on how the input is divided into blocks. A cutoff of 0 filters nothing.
    """
    if not cutoff_hz:
        yield from (single(block.T) for block in blocks)
        return
    matrix, states = _matrix(cutoff_hz / sample_rate_hz), None
    for channels, last in overlapped(extended((block.T for block in blocks), before=1), step=_STEP, overlap=1):
        count = channels.shape[1] - 1
        out = np.empty((len(channels), count + 2 * LANES), np.float32)
        states = np.zeros((len(channels), LANES), np.float32) if states is None else states
        for samples, state, row in zip(channels, states, out, strict=True):
            whole = np.pad(samples, (0, _STEP)) if last else samples  # the kernel reads whole steps
            _highpass(np.require(whole, np.float32, ["C", "W"]), count, matrix, state, row)
        yield out[:, :count]


@cache
def _matrix(cutoff: float) -> FloatArray:
    """The state-space matrix, shape (LANES, LANES), for a cutoff in cycles a sample.

    Row k is the response to input k. The state is the real and imaginary parts of two decaying modes.
    """
    analogue = np.tan(np.pi * cutoff) * np.exp(1j * np.pi * np.array([5, 7, -5, -7]) / 8)  # Butterworth poles
    poles = (1 + analogue) / (1 - analogue)  # bilinear transform
    gain = np.prod(1 + poles).real / 16
    residues = np.array([gain * (pole - 1) ** 3 / np.prod(pole - poles[poles != pole]) for pole in poles[:2]])
    rows = []
    for unit in np.eye(LANES):
        modes, outputs = unit[_STEP:].view(complex), []
        for difference in unit[:_STEP]:
            modes = poles[:2] * modes + difference
            outputs.append(2 * (residues @ modes).real)
        rows.append([*outputs, *modes.view(float)])
    return padded(np.array(rows))


@kernel
def _highpass(samples: FloatArray, count: int, matrix: FloatArray, state: FloatArray, out: FloatArray) -> None:
    for start in range(0, count, _STEP):
        total = splat(_BIAS)
        for k in range(_STEP):
            at = np.uint64(start + k)
            total += load(matrix, k * LANES) * (samples[at + np.uint64(1)] - samples[at])
        first = total + load(matrix, 12 * LANES) * state[12] + load(matrix, 13 * LANES) * state[13]
        total = first + (load(matrix, 14 * LANES) * state[14] + load(matrix, 15 * LANES) * state[15])
        store(state, 0, total)
        store(out, start, total * greater(maximum(total, 0 - total), _LEAST_OUTPUT))
