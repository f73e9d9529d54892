"""The estimated model as SBML Level 3, with one subject's start and schedule."""

import re
from typing import Any

import libsbml
import numpy as np

from glvpinn.core.correction import ABSENT, Correction
from glvpinn.core.fit import Fit
from glvpinn.core.formula import as_factor, evaluate, names_in
from glvpinn.core.study import Study, Subject, edges_within
from glvpinn.forecasting.scenario import Scenario, designs
from glvpinn.io.export.text import xml_text


def as_sbml(fit: Fit, subject: str | None = None) -> bytes:
    """Simulators start at time 0, so time counts from the subject's first sample."""
    study = fit.study
    design, _ = designs(fit, Scenario(subject=subject))
    document = libsbml.SBMLDocument(3, 2)
    model = document.createModel()
    _label(model, "glv", f"gLV model by {fit.method}, for subject {design.name}")
    compartment = model.createCompartment()
    _label(compartment, "habitat", "habitat")
    compartment.setSize(1)
    compartment.setSpatialDimensions(3)
    compartment.setConstant(True)

    taxa = [_identifier("x", k, name) for k, name in enumerate(study.taxa)]
    inputs = [_identifier("u", k, name) for k, name in enumerate(study.perturbations)]
    doses = study.inputs(design, design.times[:1])[0]
    for identifier, name, dose in zip(inputs, study.perturbations, doses, strict=True):
        _add_parameter(model, identifier, name, dose, constant=False)
    for target, (identifier, name) in enumerate(zip(taxa, study.taxa, strict=True)):
        species = model.createSpecies()
        _label(species, identifier, name)
        species.setCompartment("habitat")
        species.setInitialConcentration(float(design.abundances[0, target]))
        species.setHasOnlySubstanceUnits(False)
        species.setBoundaryCondition(False)
        species.setConstant(False)
        _add_growth(model, fit, target, taxa, inputs)
    _add_events(model, study, design, taxa, inputs)
    return str(libsbml.writeSBMLToString(document)).encode()


def _add_growth(model: Any, fit: Fit, target: int, taxa: list[str], inputs: list[str]) -> None:
    """One reaction, whose rate is the taxon's net growth."""
    name, row = fit.study.taxa[target], target + 1
    correction = fit.estimate.correction
    terms = (
        [] if correction and correction.alone else _linear_terms(model, fit, target, taxa, inputs)
    )
    if correction:
        terms += _further_terms(model, correction, target, taxa, inputs)
    reaction = model.createReaction()
    _label(reaction, f"growth_{row}", f"net growth of {name}")
    reaction.setReversible(True)
    product = reaction.createProduct()
    product.setSpecies(taxa[target])
    product.setStoichiometry(1)
    product.setConstant(True)
    for other in taxa[:target] + taxa[target + 1 :]:
        reaction.createModifier().setSpecies(other)
    rate = f"habitat * {taxa[target]} * ({' + '.join(terms)})"
    reaction.createKineticLaw().setMath(libsbml.parseL3Formula(rate))


def _linear_terms(
    model: Any, fit: Fit, target: int, taxa: list[str], inputs: list[str]
) -> list[str]:
    study, name, row = fit.study, fit.study.taxa[target], target + 1
    _add_parameter(model, f"mu_{row}", f"growth of {name}", fit.estimate.growth[target])
    terms = [f"mu_{row}"]
    for symbol, values, sources, names in (
        ("M", fit.estimate.interactions[target], taxa, study.taxa),
        ("eps", fit.estimate.susceptibility[target], inputs, study.perturbations),
    ):
        for column, source in enumerate(sources):
            identifier = f"{symbol}_{row}_{column + 1}"
            _add_parameter(model, identifier, f"{names[column]} on {name}", values[column])
            terms.append(f"{identifier} * {source}")
    return terms


def _further_terms(
    model: Any, correction: Correction, target: int, taxa: list[str], inputs: list[str]
) -> list[str]:
    """Named terms get parameters. The network's weights mean nothing singly, and get none."""
    terms = []
    for count, (term, values) in enumerate(
        zip(correction.terms, correction.values, strict=True), 1
    ):
        if term.target == target:
            with np.errstate(all="ignore"):
                defined = np.isfinite(evaluate(term.formula, [*np.zeros(3), 1, 1], np))
            abundances = (taxa[i] if defined else f"max({taxa[i]}, {ABSENT})" for i in term.taxa)
            words = dict(zip(("x", "y", "own"), abundances, strict=True))
            for symbol, value in zip("aKL", values, strict=True):
                if symbol in {"a", *names_in(term.formula)}:
                    words[symbol] = f"{symbol}_{count}"
                    _add_parameter(model, words[symbol], f"{symbol} of term {count}", value)
            terms.append(f"{words['a']} * {as_factor(term.formula, words | {'log': 'ln'})}")
    if network := correction.network:
        reads = [
            f"arcsinh({n} / {s!r})"
            for n, s in zip(taxa + inputs, network.scales.tolist(), strict=True)
        ]
        units = zip(
            network.outputs[target].tolist(),
            network.biases.tolist(),
            network.weights.tolist(),
            strict=True,
        )
        for output, bias, weights in units:
            if output:
                parts = (f"{w!r} * {read}" for w, read in zip(weights, reads, strict=True) if w)
                terms.append(f"{output!r} * tanh({' + '.join([repr(bias), *parts])})")
    return terms


def _add_events(
    model: Any, study: Study, design: Subject, taxa: list[str], inputs: list[str]
) -> None:
    """Events, not piecewise rules, so that no solver can step over a short pulse."""
    first = design.times[0]
    changes: dict[float, dict[str, float]] = {}
    for time in edges_within(design.perturbations, first, np.inf):
        changes[time] = dict(zip(inputs, study.inputs(design, np.array([time]))[0], strict=True))
    for taxon, time in enumerate(design.introductions):
        if first < time < np.inf:
            changes.setdefault(time, {})[taxa[taxon]] = design.abundances[-1, taxon]
    for count, time in enumerate(sorted(changes)):
        event = model.createEvent()
        event.setId(f"change_{count + 1}")
        event.setUseValuesFromTriggerTime(True)
        trigger = event.createTrigger()
        trigger.setInitialValue(False)
        trigger.setPersistent(True)
        trigger.setMath(libsbml.parseL3Formula(f"time >= {float(time - first)!r}"))
        for variable, value in changes[time].items():
            assignment = event.createEventAssignment()
            assignment.setVariable(variable)
            assignment.setMath(libsbml.parseL3Formula(repr(float(value))))


def _add_parameter(
    model: Any, identifier: str, name: str, value: float, *, constant: bool = True
) -> None:
    parameter = model.createParameter()
    _label(parameter, identifier, name)
    parameter.setValue(float(value))
    parameter.setConstant(constant)


def _identifier(symbol: str, position: int, name: str) -> str:
    """Recognisable, yet never a reserved word or another taxon's."""
    return f"{symbol}{position + 1}_{re.sub('[^A-Za-z0-9]+', '_', name)[:40]}".rstrip("_")


def _label(element: Any, identifier: str, name: str) -> None:
    element.setId(identifier)
    # libSBML escapes every & but those that already look like an entity.
    element.setName(xml_text(name).replace("&", "&amp;"))
