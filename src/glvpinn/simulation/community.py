"""Draw the parameters of a community."""

from dataclasses import replace

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.correction import Correction, Term
from glvpinn.core.formula import source_count
from glvpinn.core.parameters import Parameters, draw_uniform
from glvpinn.simulation.generator import ExtraTerms, Generator


def draw_community(
    generator: Generator, perturbations: int, rng: np.random.Generator
) -> Parameters:
    species = generator.species
    drawn = draw_uniform(generator.ranges, species, perturbations, rng)
    own, interactions = np.eye(species, dtype=bool), drawn.interactions
    linked = (rng.random(own.shape) < generator.connectance) | own
    if generator.cross_normal:
        interactions = np.where(own, interactions, rng.normal(*generator.cross_normal, own.shape))
    correction = None
    if generator.terms:
        correction = _draw_terms(generator.terms, species, rng)
        for term in correction.terms if generator.terms.replaces else ():
            linked[term.target, list(term.sources)] = False
    return replace(drawn, interactions=np.where(linked, interactions, 0.0), correction=correction)


def _draw_terms(extra: ExtraTerms, species: int, rng: np.random.Generator) -> Correction:
    terms = []
    for target in rng.choice(species, extra.count, replace=False).tolist():
        others = np.delete(np.arange(species), target)
        sources = rng.choice(others, source_count(extra.formula), replace=False)
        terms.append(Term(extra.form, extra.formula, target, tuple(sources.tolist())))
    coefficients = rng.uniform(*extra.size, extra.count) * rng.choice([-1, 1], extra.count)
    constants = rng.uniform(*extra.constants, (extra.count, 2))
    return Correction(tuple(terms), np.column_stack([coefficients, constants]))


def strengths(correction: Correction, x: Floats, u: Floats) -> Floats:
    """The RMS of what gLV cannot mimic of each term, over samples given as rows."""
    rates = correction.rate(x.T, u.T)[[term.target for term in correction.terms]].T
    linear = np.column_stack([np.ones(len(x)), x, u])
    left = rates - linear @ np.linalg.lstsq(linear, rates)[0]
    return np.sqrt(np.mean(left**2, axis=0))
