"""Add parts one at a time while the evidence grows, and then question each of them again."""

from collections import Counter
from dataclasses import replace

import numpy as np

from glvpinn.core.correction import Identity
from glvpinn.estimators.grey_box.library import Family
from glvpinn.estimators.grey_box.likelihood import Part
from glvpinn.estimators.grey_box.model import Model
from glvpinn.estimators.grey_box.screening import Offer, screen

EXPECTED = 0.3  # parts of each form, before the data are seen
# These four are in log evidence.
UNNAMED_COST = 1.0  # what a part without a name must gain besides
NAME_WORTH = 5.0  # and further, to win against a named term, whose shape it can always mimic
LINEAR_COST = 2.0  # what a linear effect must gain to stay beside a term of the same source
OVERLOOKED = 3.0  # by screening, which keeps the noise levels and the linear effects as they are
MISSES = 3  # refits that may disappoint before the search ends
RIVAL_SHARE = 0.7  # of the best candidate's gain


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

    def grown(self, model: Model) -> Model:
        while len(model.parts) < self.most:
            trials = (self._with(model, part) for _, part in self._ranked(model)[:MISSES])
            better = next((t for t in trials if self._score(t) > self._score(model)), None)
            if better is None:
                break
            model = better
        return model

    def revised(self, model: Model) -> Model:
        """The parts of the result carry their `support`."""
        # Several parts in one rate may together mimic a single better one.
        for target, count in Counter(part.term.target for part in model.parts).items():
            if count > 1:
                without = model.refitted([p for p in model.parts if p.term.target != target])
                model = max([model, *self._rivals(without, target)], key=self._preference)
        for identity in [part.term.identity for part in reversed(model.parts)]:
            model = self._questioned(model, identity)
        return model

    def _score(self, model: Model) -> float:
        return model.evidence - sum(map(self._cost, model.parts))

    def _preference(self, model: Model) -> float:
        return self._score(model) - NAME_WORTH * sum(p.hidden is not None for p in model.parts)

    def _cost(self, part: Part) -> float:
        """The log prior odds against it. The more places a form could take, the higher."""
        odds = float(np.log(self._places[part.term.form] / EXPECTED))
        return odds + UNNAMED_COST * (part.hidden is not None)

    def _ranked(self, model: Model, target: int | None = None) -> list[Offer]:
        if not self.families or model.evidence == -np.inf:
            return []
        offers = [o for o in screen(model, self.families, target) if model.has_room_for(o.part)]
        net = [Offer(gain - self._cost(part) + OVERLOOKED, part) for gain, part in offers]
        return sorted((offer for offer in net if offer.gain > 0), key=lambda offer: -offer.gain)

    def _rivals(self, without: Model, target: int, held: Part | None = None) -> list[Model]:
        """The model with each promising candidate for this target, other than the `held` one."""
        ranked = self._ranked(without, target)
        return [
            self._with(without, part)
            for gain, part in ranked
            if gain + NAME_WORTH * (part.hidden is None) > RIVAL_SHARE * ranked[0].gain
            and not (held and _alike(part, held))
        ]

    def _questioned(self, model: Model, identity: Identity) -> Model:
        """The best of keeping a part, dropping it, and putting a rival in its place."""
        (part,) = (part for part in model.parts if part.term.identity == identity)
        without = model.refitted([p for p in model.parts if p.term.identity != identity])
        rivals = [model, *self._rivals(without, part.term.target, part)]
        if not (worthy := [m for m in rivals if self._score(m) > self._score(without)]):
            return without
        best = max(worthy, key=self._preference)
        identity = identity if best is model else best.parts[-1].term.identity
        return best.annotated({identity: {"support": best.evidence - without.evidence}})

    def _with(self, model: Model, part: Part) -> Model:
        """A term of one source takes the place of that source's linear effect, if it can."""
        model = model.refitted([*model.parts, part])
        if part.hidden is not None or len(part.term.sources) != 1:
            return model
        *others, fitted = model.parts
        simpler = model.refitted([*others, replace(fitted, replaces=True)])
        return simpler if simpler.evidence > model.evidence - LINEAR_COST else model


def _alike(one: Part, other: Part) -> bool:
    return one.term.identity == other.term.identity and np.allclose(one.sd, other.sd, rtol=0.4)
