"""Fingerprints of settings and code, by which Snakemake knows what to rerun."""

import ast
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).parents[2]
# Studies D and F score within their jobs, and keep their fits under <package>_<estimator>.
SCORED = ("missing", "verdicts")
# These write files, words and records of origin. They cannot change a number.
PLUMBING = {
    f"glvpinn.{name}"
    for name in (
        "core.catalogue",
        "core.errors",
        "io.files",
        "io.saved_versions",
        "studies.provenance",
    )
}


def canonical(value: Any) -> str:
    """Equal values give equal text, whatever the order of their keys."""
    return json.dumps(value, sort_keys=True)


def fingerprint(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()[:12]


@cache
def code_digest(*modules: str) -> str:
    """Changes with the code of `modules` and all that they import from glvpinn.

    Comments, docstrings and layout do not count.
    """
    return fingerprint({module: _read(module)[0] for module in imported_by(*modules)})


def fits_folder(kind: str) -> str:
    """Where a run keeps the fits of an estimator, `ude` or `mod`, made by today's code.

    With the digest in the path, old fits cannot pass for new even without Snakemake's records.
    """
    package, _, estimator = kind.partition("_")
    job, estimator = (f"{package}.fitting", estimator) if package in SCORED else ("fit_job", kind)
    of_estimator = [f"studies.{job}", f"estimators.{estimator}"]
    modules = [f"studies.{kind}.fitting"] if kind in ("ude", "mod") else of_estimator
    return f"{kind}/{code_digest(*(f'glvpinn.{module}' for module in modules))}"


def templates_digest() -> str:
    files = sorted((SOURCE / "glvpinn/report/templates").iterdir())
    return fingerprint([file.read_text(encoding="utf-8") for file in files])


def imported_by(*modules: str) -> set[str]:
    found: set[str] = set()
    waiting = set(modules)
    while waiting:
        found.add(module := waiting.pop())
        waiting |= _read(module)[1] - found - PLUMBING
    return found


def _path(module: str) -> Path:
    stem = SOURCE.joinpath(*module.split("."))
    return stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")


@cache
def _read(module: str) -> tuple[str, frozenset[str]]:
    """The module's code without prose, and the glvpinn modules that it imports."""
    tree = ast.parse(_path(module).read_bytes())
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [statement for statement in body if not _is_prose(statement)]
    # Imports inside core's methods serve users' conveniences, such as `Fit.forecast`, not fitting.
    nodes = tree.body if module.startswith("glvpinn.core.") else ast.walk(tree)
    names: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.update([node.module, *(f"{node.module}.{alias.name}" for alias in node.names)])
    own = frozenset(name for name in names if name.startswith("glvpinn.") and _path(name).exists())
    return ast.dump(tree), own


def _is_prose(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
