"""The interaction network as GraphML, for Cytoscape, Gephi or networkx."""

from io import BytesIO
from typing import Any

import networkx as nx
import numpy as np

from glvpinn.core.fit import Fit
from glvpinn.io.export.text import xml_text


def as_graphml(fit: Fit) -> bytes:
    """Edges run from source to target, one a parameter. Growth rates are stored on the nodes.

    Where a term beyond gLV links two taxa, `effect` is the whole change that the source causes
    in a community of typical abundances.
    """
    study = fit.study
    graph = nx.DiGraph(method=fit.method, status=fit.status)
    if fit.false_sign_rate is not None and fit.draws is not None:
        graph.graph["false_sign_rate"] = fit.false_sign_rate
    nodes: dict[tuple[str, str], tuple[str, float]] = {}
    for edge_kind, kind, names, levels in (
        ("interaction", "taxon", study.taxa, study.typical_abundances),
        ("susceptibility", "perturbation", study.perturbations, study.largest_doses),
    ):
        for name, level in zip(names, levels.tolist(), strict=True):
            node = xml_text(name)
            while node in graph:
                node += f" ({kind})"
            graph.add_node(node, label=xml_text(name), kind=kind, typical_level=level)
            nodes[edge_kind, name] = node, level
    rows: list[dict[Any, Any]] = fit.parameter_table().to_dict("records")
    for row in rows:
        target, _ = nodes["interaction", row.pop("target")]
        acting = row.pop("source")
        # NaN alone differs from itself, and GraphML's readers disagree on how it is spelt.
        values = {key: value for key, value in row.items() if value == value}
        if row["kind"] == "growth":
            del values["kind"]
            graph.add_node(target, **{f"growth_{key}": value for key, value in values.items()})
        else:
            source, level = nodes[row["kind"], acting]
            graph.add_edge(source, target, **values, effect=row["estimate"] * level)
    if correction := fit.estimate.correction:
        typical, no_dose = study.typical_abundances, np.zeros((len(study.perturbations), 1))
        whole = fit.estimate.rate(typical[:, None], no_dose)
        effects = whole - fit.estimate.rate(typical[:, None] - np.diag(typical), no_dose)
        names = tuple(nodes["interaction", name][0] for name in study.taxa)
        for i, j in correction.links():
            terms = (*correction.terms, *correction.unnamed)
            forms = (term.form for term in terms if term.target == i and j in term.taxa)
            graph.add_edge(
                names[j], names[i], effect=float(effects[i, j]), terms=xml_text(", ".join(forms))
            )
    contents = BytesIO()
    nx.write_graphml(graph, contents)
    return contents.getvalue()
