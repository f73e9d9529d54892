"""The quick config through a real Slurm. `make test-slurm` starts one and runs this."""

import shutil
import subprocess
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[2]
# The test cluster keeps no accounts, and starts jobs at once.
ON_SLURM = "--profile profiles/slurm --slurm-status-command squeue"
ON_SLURM += " --slurm-init-seconds-before-status-checks 5"


def test_a_cluster_gives_the_tables_of_a_local_run(tmp_path):
    shutil.copy(ROOT / "Snakefile", tmp_path)
    for name in ("config", "profiles", "workflow"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for run, options in (("cluster", ON_SLURM), ("local", "--cores all")):
        command = f"snakemake {options} --configfile config/quick.yaml --config run={run}"
        subprocess.run(command.split(), cwd=tmp_path, check=True)

    jobs = subprocess.check_output(
        ["squeue", "--noheader", "--states=all", "--format=%T"], text=True
    )
    assert set(jobs.split()) == {"COMPLETED"}
    tables = sorted((tmp_path / "results/local/tables").iterdir())
    assert len(tables) > 15
    for table in tables:
        local, cluster = (
            pd.read_csv(folder / table.name).filter(regex="^(?!.*seconds)")
            for folder in (table.parent, tmp_path / "results/cluster/tables")
        )
        pd.testing.assert_frame_equal(cluster, local, check_exact=True, obj=table.name)
