"""Every part that may be added to gLV, and its value along the paths of the data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, permutations, product

import numpy as np

from glvpinn.core.arrays import Flags, Floats
from glvpinn.core.correction import NETWORK_SCALE, Term
from glvpinn.core.formula import constant_count, evaluate, names_in, source_count
from glvpinn.estimators.grey_box.parts import CONSTANT_MEAN, CONSTANT_SD, Part
from glvpinn.estimators.grey_box.settings import NETWORK, GreyBoxSettings
from glvpinn.inference.dynamics import SIMPSON
from glvpinn.inference.scaling import Scaled

# The values of log K that a search starts from, in its taxon's typical abundance.
CONSTANTS = ((), (-2.4, -1.3, -0.2, 0.9), (-1.5, 0.0))  # for formulas with none, one and two
# Prior SDs to try for a coefficient and for output weights, in the community's pace.
TERM_SDS, NETWORK_SDS = (0.5,), (0.03, 0.1, 0.25, 0.6)
# The hidden units span abundances up to HIGHEST times the typical one, over which the argument of
# each rises by SLOPE. Of the layouts tried, this had most evidence on four unlike functions.
HIGHEST, SLOPE = 2.0, 2.2
OFFSETS = (-0.75, -0.25, 0.25, 0.75)
PAIR_DIRECTIONS = np.array([[1, 0], [1, 1], [0, 1], [-1, 1]])
WIDE_DIRECTIONS = 6  # random ones, for a part that reads all the paired taxa
MOST_COLUMNS = 160  # screened at once, since the work grows with their square


@dataclass(frozen=True, eq=False)
class Family:
    """Candidates of one form. The targets of their parts are placeholders, except with `own`."""

    parts: list[Part]
    allowed: Flags  # (candidates, targets)
    sds: tuple[float, ...]

    def means(self, x: Floats, units: Floats) -> Floats:
        """(nodes, candidates × coefficients): their bases over the steps of `Steps.x`."""
        points = x.reshape(-1, x.shape[-1])
        bases = (part.basis(points, units).reshape(3, -1) for part in self.parts)
        means = np.hstack([(SIMPSON @ basis).reshape(x.shape[1], -1) for basis in bases])
        return np.where(np.isfinite(means), means, 0)


def term_part(term: Term, constants: tuple[float, ...], x: Floats, scaled: Scaled) -> Part:
    """With a coefficient of zero, whose prior SD is still to be multiplied by the pace."""
    count = len(constants)
    mean, sd = np.array([(0.0, 1.0), *[(CONSTANT_MEAN, CONSTANT_SD)] * count]).T
    part = Part(term, np.array([0.0, *constants]), mean, sd)
    return replace(part, size=float(np.sqrt(np.mean(part.basis(x, scaled.abundance_units) ** 2))))


def families(
    settings: GreyBoxSettings, scaled: Scaled, acting: Flags, x: Floats, rng: np.random.Generator
) -> list[Family]:
    """`acting[i, j]` says whether taxon j may act on i, and `x` holds states along the paths."""
    taxa = len(acting)
    paired = sorted(np.argsort(-scaled.abundance_units)[: settings.paired_taxa].tolist())
    found = []
    for form, formula in settings.formulas.items():
        count = constant_count(formula)
        parts = [
            part
            for term in _placements(form, formula, taxa, paired)
            for constants in product(CONSTANTS[count], repeat=count)
            if 0 < (part := term_part(term, constants, x, scaled)).size < np.inf
        ]
        allowed = np.zeros((len(parts), taxa), dtype=bool)
        for row, part in zip(allowed, parts, strict=True):
            sources, own = list(part.term.sources), "own" in names_in(formula)
            row[part.term.target if own else slice(None)] = True
            row &= acting[:, sources].all(axis=1) & ~np.isin(np.arange(taxa), sources)
        found.append(Family(parts, allowed, TERM_SDS))
    if settings.network:
        found.append(_network([(taxon,) for taxon in range(taxa)], np.ones((1, 1)), acting))
        if taxa > 1:
            found.append(_network(list(combinations(paired, 2)), PAIR_DIRECTIONS, acting))
        if len(paired) > 2:
            directions = rng.standard_normal((WIDE_DIRECTIONS, len(paired)))
            found.append(_network([tuple(paired)], directions, acting))
    return [piece for family in found for piece in _pieces(family) if piece.allowed.any()]


def _pieces(family: Family) -> Iterator[Family]:
    count = MOST_COLUMNS // max((part.coefficients for part in family.parts), default=1)
    for first in range(0, len(family.parts), count):
        some = slice(first, first + count)
        yield Family(family.parts[some], family.allowed[some], family.sds)


def _placements(form: str, formula: str, taxa: int, paired: list[int]) -> Iterator[Term]:
    count, own = source_count(formula), "own" in names_in(formula)
    choices = permutations(range(taxa) if count + own < 2 else paired, count + own)
    for chosen in choices:
        if count < 2 or chosen[0] < chosen[1] or not _is_symmetric(formula):
            yield Term(form, formula, chosen[-1], chosen[:count])


def _is_symmetric(formula: str) -> bool:
    one, swapped = (0.3, 0.7, 0.4, 0.9, 1.3), (0.7, 0.3, 0.4, 1.3, 0.9)
    return bool(np.isclose(evaluate(formula, one, np), evaluate(formula, swapped, np)))


def _network(groups: list[tuple[int, ...]], directions: Floats, acting: Flags) -> Family:
    """Units that read one group of taxa, evenly spaced along each of (directions, taxa)."""
    directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    places = np.outer(np.abs(directions).sum(axis=1), OFFSETS) + directions.sum(axis=1)[:, None]
    weights = SLOPE / np.arcsinh(HIGHEST / NETWORK_SCALE) * directions.repeat(len(OFFSETS), 0).T
    parts, zeros = [], np.zeros(places.size)
    for sources in groups:
        hidden = np.zeros((len(acting) + 1, places.size))
        hidden[list(sources)], hidden[-1] = weights, -SLOPE * places.ravel() / 2
        parts.append(Part(Term(NETWORK, "", 0, sources), zeros, zeros, zeros + 1, hidden=hidden))
    allowed = np.array([acting[:, list(sources)].all(axis=1) for sources in groups])
    return Family(parts, allowed, NETWORK_SDS)
