"""Simulated pairs of blocks that look linked and are not, unless `link` is above 0."""

import numpy as np
import pandas as pd


def z(a):
    return (a - a.mean(0)) / a.std(0)


def effect(rng, cause, width, strength=1.0):
    cause = cause.reshape(len(cause), -1) * 1.0
    mixed = z(z(cause) @ rng.normal(size=(cause.shape[1], width)))
    return strength * mixed + rng.normal(size=(len(cause), width))


def pair(rng, n, widths, link):
    x = rng.normal(size=(n, widths[0]))
    return x, effect(rng, x[:, :2], widths[1], link)


def _driven(rng, driver, widths, strength, link, **covariates):
    own = pair(rng, len(driver), widths, link)
    shared = (effect(rng, driver, width, 1e3) * strength / 1e3 for width in widths)
    return *map(np.add, own, shared), {"covariates": pd.DataFrame(covariates)}


def plain(rng, n, widths, strength, link):
    return *pair(rng, n, widths, link), {}


def age_by_sex(rng, n, *how):
    age, female = rng.normal(size=n), rng.random(n) < 0.5
    return _driven(rng, age * female, *how, age=age, sex=np.where(female, "f", "m"))


def step(rng, n, *how):
    age = rng.uniform(20, 80, n)
    return _driven(rng, age > rng.uniform(35, 65), *how, age=age, bmi=rng.normal(size=n))


def seasons(rng, n, *how):
    years = rng.uniform(0, rng.uniform(2, 6), n)
    return _driven(rng, np.sin(2 * np.pi * years + rng.uniform(0, 6)), *how, years=years)


def batches(rng, n, *how):
    batch = rng.permutation(n) % 12
    return _driven(rng, np.eye(12)[batch], *how, batch=batch + 1)


def depth(rng, n, widths, strength, link):
    reads = rng.choice([1000, 30_000]) * np.exp(0.5 * strength * rng.normal(size=(n, 1)))
    levels = pair(rng, n, [10 + 5 * width for width in widths], link)
    shares = [np.exp(rng.normal(0, 1.5, each.shape[1]) + each) for each in levels]
    return *(rng.poisson(each / each.sum(1, keepdims=True) * reads) for each in shares), {}


def entered_twice(rng, n, widths, strength, link):
    rows = rng.permutation(np.r_[:n, : int(min(1, 0.15 * strength**2) * n)])
    return *(block[rows] for block in pair(rng, n, widths, link)), {}


def replicates(rng, n, widths, strength, link):
    rows = np.repeat(np.arange(n), 3)
    rows = rng.permutation(rows) if rng.random() < 0.5 else rows
    blocks = (block[rows] for block in pair(rng, n, widths, link))
    return *(block + rng.normal(0, 0.2 / strength, block.shape) for block in blocks), {}


def wild(rng, n, widths, strength, link):
    scale = np.where(np.arange(n) < 3, 5 * strength, 1)[:, None]
    return *(scale * block for block in pair(rng, n, widths, link)), {}


def drift(rng, n, widths, strength, link):
    blocks = [block.cumsum(0) for block in pair(rng, n, widths, link)]
    return *(block + rng.normal(0, (3 - strength) / 2, block.shape) for block in blocks), {}


def sorted_by_group(rng, n, widths, strength, link):
    group = np.sort(rng.integers(0, 4, n))
    y = effect(rng, np.eye(4)[group], widths[1], link)
    return pd.DataFrame({"group": pd.Categorical(group)}), y, {}


def gaps(rng, n, widths, strength, link):
    x, y = pair(rng, n, widths, link)
    poor = np.where(rng.random((n, 1)) < 0.3, 0.13 * strength, 0.02)  # the same samples in both
    return *(np.where(rng.random(b.shape) < poor, np.nan, b) for b in (x, y)), {}


STUDIES = (
    *(plain, age_by_sex, step, seasons, batches, depth),
    *(entered_twice, replicates, wild, drift, sorted_by_group, gaps),
)
