"""Each way to install, in a clean environment outside the checkout. See `make test-install`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
CONDA = shutil.which("micromamba") or shutil.which("conda")
NOISE = ("tensorflow", "jax", "xla", "cuda", "absl", "onednn", "backend", "deprecat")


def call(*command, cwd):
    clean = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}
    done = subprocess.run(command, cwd=cwd, env=clean, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def from_wheel(prefix, clone):
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", ".", cwd=clone)
    channel = ("--override-channels", "--channel", "conda-forge")
    call(CONDA, "create", "--yes", "--prefix", prefix, *channel, "python=3.13", "pip", cwd=clone)
    call(prefix / "bin/pip", "install", *clone.glob("*.whl"), cwd=prefix)
    shutil.rmtree(clone)


def from_git(prefix, clone):
    call(sys.executable, "-m", "venv", prefix, cwd=clone)
    call(prefix / "bin/pip", "install", f"git+{clone.as_uri()}", cwd=prefix)
    shutil.rmtree(clone)


def from_environment_file(prefix, clone):
    call(
        CONDA, "env", "create", "--yes", "--prefix", prefix, "--file", "environment.yml", cwd=clone
    )


@pytest.mark.parametrize("install", [from_wheel, from_git, from_environment_file])
def test_the_commands_work_quietly(install, tmp_path):
    assert CONDA, "Install conda or micromamba."
    prefix, clone = tmp_path / "environment", tmp_path / "clone"
    call("git", "clone", "--quiet", ROOT, clone, cwd=tmp_path)
    try:
        install(prefix, clone)
        output = ""
        for command in (
            "simulate --generator different_ic --set species=3 --out study",
            "fit study --out posterior",
            "fit study --out pinn --method scaling --set steps=300",
            "fit study --out network --method neural_ode --set iterations=5 --set networks=2",
        ):
            output += call(prefix / "bin/glvpinn", *command.split(), cwd=tmp_path)
    finally:
        shutil.rmtree(prefix, ignore_errors=True)
    assert not [word for word in NOISE if word in output.lower()], output
    truth = pd.read_csv(tmp_path / "study/true_parameters.csv").value
    fit, pinn = (pd.read_csv(tmp_path / name / "parameters.csv") for name in ("posterior", "pinn"))
    assert truth.between(fit.lower, fit.upper).mean() > 0.7
    assert pinn.estimate.notna().all()
