"""Add, swap and drop parts while the evidence grows. Screening proposes, and a refit decides."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glvpinn.estimators.grey_box.library import Family
from glvpinn.estimators.grey_box.model import Fitted
from glvpinn.estimators.grey_box.parts import Part
from glvpinn.estimators.grey_box.screening import Offer, screen

EXPECTED = 0.3  # parts of each form, before the data are seen
# These five are in log evidence.
UNNAMED_COST = 1.0  # what a part without a name must gain besides
NAME_WORTH = 5.0  # and further, to win against a named term, whose shape it can always mimic
LINEAR_COST = 2.0  # what a linear effect must gain to stay beside a term of the same source
SWAP_COST = 0.5  # about the error of an evidence
OVERLOOKED = 3.0  # by screening, which keeps the noise levels as they are
MISSES = 3  # refits that may disappoint before the search ends
MOST_STEPS = 6  # and one more for each part


class Move(NamedTuple):
    offer: Offer
    cost: float  # what it must gain in log evidence
    rank: float

    @property
    def key(self) -> Hashable:
        return _key(self.offer.target, self.offer.parts)


class Search:
    def __init__(self, families: list[Family], most: int) -> None:
        self.families, self.most = families, most
        places = {
            (part.term.form, target, part.term.sources)
            for family in families
            for part, allowed in zip(family.parts, family.allowed, strict=True)
            for target in np.flatnonzero(allowed)
        }
        self._places = Counter(form for form, _, _ in places)

    def run(self, model: Fitted, thorough: bool = True) -> Fitted:
        """If `thorough`, it also refits the moves that screening finds a little too weak."""
        tried: set[Hashable] = set()
        for _ in range(MOST_STEPS + self.most):
            if model.evidence == -np.inf:
                break
            moves = self._moves(model, OVERLOOKED * thorough)
            moves = [move for move in moves if move.key not in tried]
            if (better := self._improved(model, moves, tried)) is None:
                break
            model = better
        return model

    def supported(self, model: Fitted) -> Fitted:
        """Without the parts that a refit can spare. The others carry their `support`."""
        supports = {}
        for part in reversed(model.parts):
            identity = part.term.identity
            without = model.refitted([p for p in model.parts if p.term.identity != identity])
            supports[identity] = model.evidence - without.evidence
            if supports[identity] < self._cost(part):
                model = without
        parts = [
            replace(part, term=replace(part.term, support=supports[part.term.identity]))
            for part in model.parts
        ]
        return model.relabelled(sorted(parts, key=lambda part: -part.term.support))

    def _improved(self, model: Fitted, moves: list[Move], tried: set[Hashable]) -> Fitted | None:
        """Rates hardly bear on each other's terms, so their best moves are first tried at once."""
        together = self._together(model, moves)
        attempts = [together] * (len(together) > 1) + [[move] for move in moves[:MISSES]]
        for attempt in attempts:
            targets = {move.offer.target for move in attempt}
            parts = [part for part in model.parts if part.term.target not in targets]
            trial = model.refitted(parts + [p for move in attempt for p in move.offer.parts])
            better = trial.evidence - model.evidence > sum(move.cost for move in attempt)
            if better or len(attempt) == 1:
                tried.update(move.key for move in attempt)
            if better:
                return trial
        return None

    def _together(self, model: Fitted, moves: list[Move]) -> list[Move]:
        counts = Counter(part.term.target for part in model.parts)
        chosen: dict[int, Move] = {}
        for move in moves:
            target, parts, gain = move.offer
            fits = counts.total() - counts[target] + len(parts) <= self.most
            if target not in chosen and gain > move.cost and fits:
                chosen[target], counts[target] = move, len(parts)
        return list(chosen.values())

    def _moves(self, model: Fitted, overlooked: float) -> list[Move]:
        """The promising ones, best first."""
        moves = []
        for offer in screen(model, self.families):
            old = [part for part in model.parts if part.term.target == offer.target]
            cost = sum(map(self._cost, offer.parts)) - sum(map(self._cost, old))
            unnamed = sum(not p.named for p in offer.parts) - sum(not p.named for p in old)
            adds = any(part not in old for part in offer.parts)
            rank = offer.gain - cost - NAME_WORTH * unnamed * adds
            if adds and len(offer.parts) <= len(old):
                cost += NAME_WORTH * unnamed + SWAP_COST
            # The noise levels fall only where a part is added, or a more pliable one comes in.
            allowance = overlooked * (len(offer.parts) > len(old) or (adds and unnamed > 0))
            fits = len(model.parts) - len(old) + len(offer.parts) <= self.most
            if fits and offer.gain + allowance > cost:
                moves.append(Move(offer, cost, rank))
        return sorted(moves, key=lambda move: (move.offer.gain <= move.cost, -move.rank))

    def _cost(self, part: Part) -> float:
        """The log prior odds against it. The more places a form could take, the higher."""
        odds = float(np.log(self._places[part.term.form] / EXPECTED))
        beside = part.can_replace and not part.replaces
        return odds + UNNAMED_COST * (not part.named) + LINEAR_COST * beside


def _key(target: int, parts: list[Part]) -> Hashable:
    widths = (0 if part.named else round(np.log(part.sd[0])) for part in parts)
    pairs = zip(parts, widths, strict=True)
    return target, frozenset((part.term.identity, part.replaces, width) for part, width in pairs)
