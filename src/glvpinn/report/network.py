"""The layout of the network: taxa on a circle, and an arrow for each interaction shown."""

import cmath
import math
from dataclasses import dataclass

from glvpinn.core.study import Study
from glvpinn.report.chart import text_width
from glvpinn.report.effects import Effect, strongest

MOST_EDGES = 40
RADIUS, FONT = 170, 12.5
LABELS_LEVEL_UP_TO = 16  # nodes; the labels of more point away from the centre


@dataclass(frozen=True)
class Node:
    name: str
    at: complex
    radius: float
    label_at: complex
    turn: float  # of the label, in degrees
    anchor: str


@dataclass(frozen=True)
class Edge:
    effect: Effect
    shaft: str
    head: str
    width: float


@dataclass(frozen=True)
class Network:
    nodes: list[Node]
    edges: list[Edge]
    candidates: int  # how many edges there would be without the limit
    across: int  # the room on either side of the centre
    down: int


def network(study: Study, effects: list[Effect]) -> Network:
    """The interactions of known sign, or the largest ones where the method judges none."""
    candidates = [
        effect
        for effect in strongest(effects)
        if effect.between_taxa
        and effect.size
        and (effect.signed or effect.verdict == "not_assessed")
    ]
    shown = candidates[: min(MOST_EDGES, 3 * len(study.taxa))]
    linked = {name for effect in shown for name in (effect.source, effect.target)}
    few = len(study.taxa) <= LABELS_LEVEL_UP_TO
    names = [name for name in study.taxa if few or name in linked]
    typical = dict(zip(study.taxa, study.typical_abundances.tolist(), strict=True))
    crowded = len(names) > LABELS_LEVEL_UP_TO
    ring = max(RADIUS, 3.4 * len(names))
    nodes = {}
    for position, name in enumerate(names):
        outward = cmath.exp(2j * math.pi * ((position + 0.5) / len(names) - 0.25))
        radius = 4 + (5 if crowded else 11) * math.sqrt(typical[name] / max(typical.values()))
        right = outward.real > -1e-9
        turn = math.degrees(cmath.phase(outward if right else -outward)) if crowded else 0
        label_at = outward * (ring + radius + 9)
        nodes[name] = Node(
            name, outward * ring, radius, label_at, turn, "start" if right else "end"
        )
    largest = max((abs(effect.size) for effect in shown), default=1)
    edges = [_edge(e, nodes[e.source], nodes[e.target], largest) for e in reversed(shown)]
    across = max(int(ring + 30 + text_width(names, FONT)), 290)
    down = across if crowded else int(ring) + 45
    return Network([*nodes.values()], edges, len(candidates), across, down)


def _edge(effect: Effect, source: Node, target: Node, largest: float) -> Edge:
    """Bent to one side, so that the two directions of a pair stay apart."""
    width = 1 + 3.5 * abs(effect.size) / largest
    bend = (source.at + target.at) * 0.44 + 0.1j * (target.at - source.at)
    leaving, arriving = _unit(bend - source.at), _unit(target.at - bend)
    start = source.at + leaving * (source.radius + 1)
    tip = target.at - arriving * (target.radius + 4)
    wing = 1j * arriving * (3 + 0.9 * width)
    if effect.promotes:
        end = tip - arriving * (7 + width)
        corners = [tip, end + wing, end - wing]
    else:
        end = tip - arriving * 3
        corners = [tip + wing, tip - wing, end - wing, end + wing]
    shaft = f"M{_point(start)}Q{_point(bend)} {_point(end)}"
    return Edge(effect, shaft, f"M{' '.join(map(_point, corners))}z", round(width, 1))


def _unit(direction: complex) -> complex:
    return direction / abs(direction)


def _point(at: complex) -> str:
    return f"{at.real:.1f},{at.imag:.1f}"
