"""`glvpinn simulate`: data with known parameters, in the plain form."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from glvpinn.cli.output_options import OutFolder, Overwrite
from glvpinn.cli.setting_options import Changes, Seed, changed_settings

TRUTH, TERMS, GENERATOR = "true_parameters.csv", "true_terms.csv", "generator.yaml"


def simulate(
    out: OutFolder,
    generator: Annotated[
        str,
        typer.Option(metavar="NAME", help="Such as single, different_ic, sparse or saturating."),
    ] = "single",
    settings: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help=f"YAML of a design of your own, such as a {GENERATOR}."),
    ] = None,
    changes: Changes = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Simulate a community, and write its data and its true parameters."""
    import yaml

    from glvpinn import api
    from glvpinn.core.fit import Fit
    from glvpinn.core.words import counted
    from glvpinn.io.files import atomic_folder, write_csv
    from glvpinn.io.write import PLAIN_FILES, write_tables
    from glvpinn.simulation import simulate as simulation

    design = api.choose_generator(generator, changed_settings(settings, changes))
    with atomic_folder(out, overwrite, (*PLAIN_FILES, TRUTH, TERMS, GENERATOR)) as scratch:
        result = simulation.simulate(design, seed)
        known = Fit(result.study, result.truth)
        if result.truth.correction:
            terms = known.term_table().dropna(axis=1, how="all")
            write_csv(terms.rename(columns={"estimate": "value"}), scratch / TERMS)
        truth = known.parameter_table()
        truth = truth[["kind", "target", "source"]].assign(value=truth.estimate)
        write_csv(truth, scratch / TRUTH)
        write_tables(result.study, scratch)
        text = yaml.safe_dump(
            design.model_dump(mode="json"), sort_keys=False, default_flow_style=None
        )
        (scratch / GENERATOR).write_text(f"# Run with --seed {seed}\n{text}", encoding="utf-8")
    taxa, subjects = len(result.study.taxa), len(result.study.subjects)
    sizes = f"{counted(taxa, 'taxon', 'taxa')} in {counted(subjects, 'subject')}"
    typer.echo(f"Wrote {sizes} to {out}. Next: glvpinn fit {shlex.quote(str(out))} --out fit")
