"""Draw the parameters of a community."""

from dataclasses import replace

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.correction import Correction, Term
from glvpinn.core.formula import source_count
from glvpinn.core.parameters import Parameters, draw_uniform
from glvpinn.core.seeds import stream
from glvpinn.simulation.faults import RelativeLinks
from glvpinn.simulation.generator import ExtraTerms, Generator


def draw_community(
    generator: Generator, perturbations: int, rng: np.random.Generator
) -> Parameters:
    species = generator.all_species
    drawn = draw_uniform(generator.ranges, species, perturbations, rng)
    own, interactions = np.eye(species, dtype=bool), drawn.interactions
    linked = (rng.random(own.shape) < generator.connectance) | own
    if generator.cross_normal:
        interactions = np.where(own, interactions, rng.normal(*generator.cross_normal, own.shape))
    if generator.links:
        interactions = np.where(own, interactions, _relative_links(generator.links, drawn, rng))
    if generator.unmeasured:
        for source in range(generator.species, species):
            # Those that it acts on anyway come first, so that links are added only where needed.
            order = rng.permutation(generator.species)
            order = order[np.argsort(~linked[order, source], kind="stable")]
            linked[order[: generator.unmeasured.targets], source] = True
    correction = None
    if generator.terms:
        correction = _draw_terms(generator.terms, species, rng)
        for term in correction.terms if generator.terms.replaces else ():
            linked[term.target, list(term.sources)] = False
    return replace(drawn, interactions=np.where(linked, interactions, 0.0), correction=correction)


def _relative_links(links: RelativeLinks, drawn: Parameters, rng: np.random.Generator) -> Floats:
    shape = drawn.interactions.shape
    shares = rng.uniform(*links.size, shape) * np.where(rng.random(shape) < links.positive, 1, -1)
    capacities = -drawn.growth / np.diagonal(drawn.interactions)
    return shares * drawn.growth[:, None] / capacities


def draw_subjects(generator: Generator, common: Parameters, seed: int) -> Parameters:
    """The parameters of each series, along the first axis. Test series keep the common ones."""
    count, species = generator.replicates, generator.all_species
    rng = stream(seed, "growth")
    paces = np.ones((count + generator.test_starts, species))
    paces[:count] += rng.normal(0, generator.growth_spread, (count, species))
    if (differences := generator.subject_differences) is None:
        return replace(common, growth=common.growth * paces)

    def factors(spread: tuple[float, float]) -> Floats:
        share = rng.uniform(*differences.common)
        logs = np.zeros(paces.shape)
        logs[:count] = rng.normal(0, np.sqrt(share), (count, 1))
        logs[:count] += rng.normal(0, np.sqrt(1 - share), (count, species))
        return np.exp(rng.uniform(*spread) * logs)

    faster, roomier = factors(differences.growth), factors(differences.capacity)
    limitation = np.where(np.eye(species, dtype=bool), (faster / roomier)[..., None], 1)
    growth, interactions = common.growth * paces * faster, common.interactions * limitation
    return replace(common, growth=growth, interactions=interactions)


def draw_scales(generator: Generator, rng: np.random.Generator) -> Floats:
    """The factor by which each taxon shrinks. The measured ones span all of the `decades`."""
    depths = rng.random(generator.all_species)
    ends = rng.permutation(generator.species)[:2]
    depths[ends] = np.arange(len(ends))
    return 10 ** (-(generator.decades or 0.0) * depths)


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
