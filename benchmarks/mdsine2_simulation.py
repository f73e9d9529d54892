"""Score `posterior` on the ten-taxon simulation of the MDSINE2 paper (Gibson et al.).

Usage: python benchmarks/mdsine2_simulation.py GLV_NPZ
The truth is datasets/synthetic/glv.npz in github.com/gerberlab/MDSINE2_Paper.
"""

import sys

import numpy as np
from scipy.integrate import solve_ivp
from scipy.stats import mannwhitneyu

import glvpinn
from glvpinn.core.study import Sequencing, Study, Subject

DAYS = np.array([0.5, *range(1, 11), 10.5, *range(11, 17), 18, 20, 21, 23, 24, 25, 27, 28, 30])
TRIALS, SUBJECTS, LATE_DAY = 10, 10, 10  # the first taxon enters late
SMALLEST, DEPTH, CONCENTRATION, QPCR_SD = 100, 25_000, 286, 0.01


def subject_from(truth, name, rng):
    growth, matrix = truth["growth_rates"], truth["interactions"]
    start = rng.normal(truth["initial_mean"], truth["initial_std"], len(growth)).clip(SMALLEST)
    late = np.arange(len(growth)) == 0

    def solved(x, since, days):
        span = since, days[-1]
        return solve_ivp(
            lambda _, x: x * (growth + matrix @ x), span, x, t_eval=days, rtol=1e-8
        ).y.T

    early = solved(start * ~late, 0, DAYS[DAYS <= LATE_DAY])
    early[-1] += start * late
    x = np.vstack([early, solved(early[-1], LATE_DAY, DAYS[DAYS > LATE_DAY])])
    x *= x >= SMALLEST
    weights = rng.standard_gamma(CONCENTRATION * x / x.sum(axis=1, keepdims=True))
    reads = rng.multinomial(DEPTH, weights / weights.sum(axis=1, keepdims=True))
    totals = x.sum(axis=1, keepdims=True) * rng.lognormal(0, QPCR_SD, (len(DAYS), 3))
    return Subject(
        name,
        DAYS,
        reads / DEPTH * totals.mean(axis=1, keepdims=True),
        np.where(late, LATE_DAY, -np.inf),
        sequencing=Sequencing(np.full(len(DAYS), float(DEPTH)), totals),
    )


def scores(truth, seed):
    rng, matrix = np.random.default_rng(seed), truth["interactions"]
    subjects = tuple(subject_from(truth, str(k), rng) for k in range(SUBJECTS))
    fit = glvpinn.fit(Study(tuple(f"t{i}" for i in range(len(matrix))), subjects), seed=seed)
    rows = fit.parameter_table().query("kind == 'interaction' and target != source")
    true = matrix[~np.eye(len(matrix), dtype=bool)]
    chances, linked = rows.p_nonzero.to_numpy(), true != 0
    signs = rows.verdict.map({"positive": 1, "negative": -1}).fillna(0).to_numpy()
    covered = ((rows.lower <= true) & (true <= rows.upper)).to_numpy()
    pairs = linked.sum() * (~linked).sum()
    return {
        "AUROC": mannwhitneyu(chances[linked], chances[~linked]).statistic / pairs,
        "signs": (signs != 0).sum(),
        "false signs": ((signs != 0) & (signs != np.sign(true))).sum(),
        "links found": (signs == np.sign(true))[linked].mean(),
        "coverage": covered.mean(),
        "coverage of links": covered[linked].mean(),
        "converged": fit.status == "ok",
        "core-seconds": fit.core_seconds,
    }


if __name__ == "__main__":
    trials = [scores(np.load(sys.argv[1]), seed) for seed in range(TRIALS)]
    for name in trials[0]:
        print(f"{name}: {np.mean([trial[name] for trial in trials]):.3f} on average")
