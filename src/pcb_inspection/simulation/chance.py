"""Random draws. Scenes take thousands of single numbers, which `random` gives ten times faster than NumPy."""

import cmath
import math
import random
from functools import cache

import numpy as np


class Chance(random.Random):
    def happens(self, probability: float) -> bool:
        return self.random() < probability

    def log_uniform(self, low: float, high: float) -> float:
        return low * (high / low) ** self.random()

    def spread(self, sigma: float) -> float:
        """A normal draw cut off at two sigma, so that ordinary variation has a limit."""
        return sigma * max(-2.0, min(2.0, self.gauss(0, 1)))

    def scatter(self, sigma: float) -> complex:
        return complex(self.spread(sigma), self.spread(sigma))

    def direction(self) -> complex:
        return cmath.rect(1, self.uniform(0, math.tau))

    def point(self, size: complex) -> complex:
        """A point in a rectangle of this size about the origin."""
        return complex(self.uniform(-0.5, 0.5) * size.real, self.uniform(-0.5, 0.5) * size.imag)

    def noise(self, *shape: int) -> np.ndarray:
        """Unit normal float32 noise, not to be written to. It is cut from a fixed stock, which is far quicker."""
        stock, count = _noise_stock(), math.prod(shape)
        if count > stock.size // 2:
            return np.random.default_rng(self.getrandbits(64)).standard_normal(shape, np.float32)
        start = self.randrange(stock.size - count)
        return stock[start : start + count].reshape(shape)


@cache
def _noise_stock() -> np.ndarray:
    stock = np.random.default_rng(0).standard_normal(1 << 21, np.float32)
    stock.flags.writeable = False
    return stock
