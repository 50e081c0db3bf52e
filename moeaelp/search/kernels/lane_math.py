"""Random numbers, logarithms and powers on 16 lanes, to float32 accuracy."""

from collections.abc import Callable

import numpy as np

from moeaelp.search.kernels.lanes import (
    WIDTH,
    Lanes,
    from_bits,
    from_integer,
    helper,
    load,
    sqrt,
    store,
    to_bits,
)
from moeaelp.search.kernels.state import Words

_ONE = 0x3F800000  # the bits of 1.0
_ROOT_HALF = 0x3F3504F3  # the bits of √½
_MANTISSA = 0x007FFFFF
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in a float's low bits


def _polynomial(function: Callable, low: float, high: float, degree: int) -> tuple[float, ...]:
    fit = np.polynomial.Chebyshev.interpolate(function, degree, (low, high))
    return tuple(map(float, fit.convert(kind=np.polynomial.Polynomial).coef))


_LOG2 = _polynomial(lambda t: np.log2(1 + t) / t, 0.5**0.5 - 1, 2**0.5 - 1, 7)
_EXP2 = _polynomial(lambda t: np.expm1(t * np.log(2)) / t, -0.5, 0.5, 5)


@helper
def random_words(state: Words) -> Lanes:
    """32 random bits in each lane, from 16 separate SFC32 generators (Doty-Humphrey)."""
    words, generators = _draw(_load_generators(state))
    _store_generators(state, generators)
    return words


@helper
def fill_random(state: Words, words: Words, count: int) -> None:
    """Fill at least the first `count` words, in whole lanes."""
    generators = _load_generators(state)
    for first in range(0, count, WIDTH):
        drawn, generators = _draw(generators)
        store(words, first, drawn)
    _store_generators(state, generators)


@helper
def _draw(generators: tuple[Lanes, ...]) -> tuple[Lanes, tuple[Lanes, ...]]:
    a, b, c, counter = generators
    words = a + b + counter
    return words, (b ^ (b >> 9), c + (c << 3), ((c << 21) | (c >> 11)) + words, counter + 1)


@helper
def _load_generators(state: Words) -> tuple[Lanes, ...]:
    return load(state, 0), load(state, WIDTH), load(state, 2 * WIDTH), load(state, 3 * WIDTH)


@helper
def _store_generators(state: Words, generators: tuple[Lanes, ...]) -> None:
    for part in range(4):
        store(state, part * WIDTH, generators[part])


@helper
def uniform(words: Lanes) -> Lanes:
    """Numbers strictly between 0 and 1, from the top 23 bits. The low 9 stay free for coins."""
    return from_bits((words >> 9) | _ONE) - (1 - 2.0**-24)


@helper
def magnitude(x: Lanes) -> Lanes:
    return from_bits(to_bits(x) & 0x7FFFFFFF)


@helper
def log2(x: Lanes) -> Lanes:
    """For positive x."""
    shifted = to_bits(x) + (_ONE - _ROOT_HALF)
    t = from_bits((shifted & _MANTISSA) + _ROOT_HALF) - 1
    c, t2 = _LOG2, t * t
    # Estrin's scheme: shorter chains of dependent steps than Horner's.
    low = (c[0] + c[1] * t) + (c[2] + c[3] * t) * t2
    high = (c[4] + c[5] * t) + (c[6] + c[7] * t) * t2
    return from_integer((shifted >> 23) - 127) + t * (low + high * (t2 * t2))


@helper
def exp2(x: Lanes) -> Lanes:
    """For x between −126 and 126."""
    rounded = x + _ROUNDER
    t = x - (rounded - _ROUNDER)
    c, t2 = _EXP2, t * t
    series = (c[0] + c[1] * t) + ((c[2] + c[3] * t) + (c[4] + c[5] * t) * t2) * t2
    return from_bits(to_bits(1 + t * series) + (to_bits(rounded) << 23))


@helper
def power_16(x: Lanes) -> Lanes:
    square = x * x
    fourth = square * square
    eighth = fourth * fourth
    return eighth * eighth


@helper
def root_16(x: Lanes) -> Lanes:
    return sqrt(sqrt(sqrt(sqrt(x))))
