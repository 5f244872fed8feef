"""Whole programs, as a user of NumPy writes them. Each gives the call to time, and the elements that it works on."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

Timed = tuple[Callable[[], Any], int]
COUNT = 100_000


def columns(dtype: str, count: int, *ranges: tuple[float, float]) -> list[Any]:
    random = np.random.default_rng(1)
    return [random.uniform(*bounds, count).astype(dtype) for bounds in ranges]


def option_prices(dtype: str) -> Timed:
    spot, strike, years = columns(dtype, COUNT, (50, 150), (50, 150), (0.1, 3))

    def calls(rate: float = 0.03, volatility: float = 0.3) -> Any:
        spread = volatility * np.sqrt(years)
        d1 = (np.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
        return spot * special.ndtr(d1) - strike * np.exp(-rate * years) * special.ndtr(d1 - spread)

    return calls, COUNT


def distances_on_a_sphere(dtype: str) -> Timed:
    lat1, lat2, lon1, lon2 = columns(dtype, COUNT, (-1.5, 1.5), (-1.5, 1.5), (-3, 3), (-3, 3))

    def haversine() -> Any:
        a = np.sin((lat2 - lat1) / 2) ** 2 + np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
        return 2 * 6371 * np.arcsin(np.sqrt(a))

    return haversine, COUNT


def softmax(dtype: str) -> Timed:
    logits = columns(dtype, COUNT, (-10, 10))[0].reshape(100, -1)

    def by_rows() -> Any:
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    return by_rows, COUNT


def likelihood(dtype: str) -> Timed:
    x, counts = columns(dtype, COUNT, (-2, 2), (0, 20))
    counts = np.floor(counts)

    def of_negative_binomial(size: float = 2.5) -> Any:
        mean = np.exp(1 + 0.5 * x)
        choices = special.gammaln(counts + size) - special.gammaln(counts + 1) - math.lgamma(size)
        return np.sum(choices - size * np.log1p(mean / size) + counts * np.log(mean / (mean + size)))

    return of_negative_binomial, COUNT


def kernel_density(dtype: str) -> Timed:
    (samples,), points = columns(dtype, 1000, (-3, 3)), np.linspace(-4, 4, COUNT // 1000, dtype=dtype)

    def gaussian(width: float = 0.3) -> Any:
        z = (points[:, None] - samples) / width
        return np.exp(-0.5 * z**2).mean(axis=1) / (width * math.sqrt(2 * math.pi))

    return gaussian, COUNT


PROGRAMS = [option_prices, distances_on_a_sphere, softmax, likelihood, kernel_density]
