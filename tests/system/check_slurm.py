"""The quick config through a real Slurm. `make test-slurm` starts one and runs this."""

import shutil
import subprocess
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[2]
# The test cluster keeps no accounts, and starts jobs at once.
ON_SLURM = "--profile profiles/slurm --slurm-status-command squeue"
ON_SLURM += " --slurm-init-seconds-before-status-checks 5"


def assert_equal_runs(folder):
    logs = "".join(log.read_text() for log in folder.glob(".snakemake/log/*.log"))
    assert logs.count("submitted with SLURM jobid") > 30
    tables = sorted((folder / "results/local/tables").iterdir())
    assert len(tables) > 15
    for table in tables:
        local, cluster = (
            pd.read_csv(place / table.name).filter(regex="^(?!.*seconds)")
            for place in (table.parent, folder / "results/cluster/tables")
        )
        pd.testing.assert_frame_equal(cluster, local, check_exact=True, obj=table.name)


def test_a_cluster_gives_the_tables_of_a_local_run(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "src"))
    shutil.copy(ROOT / "Snakefile", tmp_path)
    for name in ("config", "profiles", "workflow", "src"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for run, options in (("cluster", ON_SLURM), ("local", "--cores all")):
        command = f"snakemake {options} --configfile config/quick.yaml --config run={run}"
        subprocess.run(command.split(), cwd=tmp_path, check=True)
    assert_equal_runs(tmp_path)
