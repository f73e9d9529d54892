"""What fit.npz holds of each record, and under which names.

The names are the format. A new field needs an entry here, and a default that suits older files.
Renaming a field, or changing its meaning, needs a new format and a migration.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from glvpinn.core.correction import Correction, Layer, Term
from glvpinn.core.fit import Fit, Trajectory
from glvpinn.core.noise import Noise
from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Perturbation, Sequencing, Study, Subject
from glvpinn.core.variation import TimeCourse, Variation


@dataclass(frozen=True)
class Layout:
    """How the fields of one kind of record are stored. Any of them may be None."""

    record: Callable[..., Any]
    arrays: tuple[str, ...] = ()  # members of the file
    values: tuple[str, ...] = ()  # JSON as it stands, but a list is read as a tuple
    parts: Mapping[str, "Layout"] = field(default_factory=dict)  # a record, or a tuple of them


TERM = Layout(Term, values=("form", "formula", "target", "sources", "support", "stability"))
CORRECTION = Layout(
    Correction,
    arrays=("values",),
    values=("alone",),
    parts={
        "terms": TERM,
        "unnamed": TERM,
        "network": Layout(Layer, arrays=("scales", "weights", "biases", "outputs")),
    },
)
PARAMETERS = Layout(
    Parameters,
    arrays=("growth", "interactions", "susceptibility"),
    parts={"correction": CORRECTION},
)
SUBJECT = Layout(
    Subject,
    arrays=("times", "abundances", "introductions"),
    values=("name", "group"),
    parts={
        "perturbations": Layout(Perturbation, values=("name", "start", "end", "dose")),
        "sequencing": Layout(Sequencing, arrays=("depths", "totals")),
    },
)
STUDY = Layout(
    Study,
    arrays=("detection_limits",),
    values=("taxa", "perturbations"),
    parts={"subjects": SUBJECT},
)
NOISE = Layout(
    Noise,
    arrays=("measurement", "floor", "process", "shared", "tails", "counting", "limits"),
    values=("kind",),
)
VARIATION = Layout(
    Variation,
    arrays=(
        *("growth_offsets", "limitation_offsets", "growth_spread", "limitation_spread"),
        *("drift", "memory", "loadings", "persistence"),
    ),
    parts={"courses": Layout(TimeCourse, arrays=("edges", "rates"), values=("groups",))},
)
FIT = Layout(
    Fit,
    values=(
        *("method", "status", "seed", "settings", "seconds", "core_seconds"),
        *("false_sign_rate", "warnings", "diagnostics"),
    ),
    parts={
        "study": STUDY,
        **dict.fromkeys(("estimate", "sd", "draws", "members"), PARAMETERS),
        "noise": NOISE,
        "variation": VARIATION,
        "trajectories": Layout(Trajectory, arrays=("times", "mean", "sd")),
    },
)
