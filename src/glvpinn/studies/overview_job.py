"""Write the tables that gather the details of all the others."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from glvpinn.studies.saving import save_table


def write_overview(folders: Sequence[str], fits: str, bands: str, estimates: str) -> None:
    def gather(name: str) -> pd.DataFrame:
        frames = {Path(folder).name: pd.read_csv(Path(folder, f"{name}.csv")) for folder in folders}
        return pd.concat(frames, names=["table"]).reset_index("table").infer_objects()

    save_table(gather("fits"), Path(fits))
    save_table(gather("estimates"), Path(estimates), digits=4)
    coverage = (
        gather("bands")
        .groupby(["table", "generator", "method", "target"], sort=False)
        .agg(
            n=("simulation", "size"),
            coverage_1sd=("coverage_1sd", "mean"),
            coverage_95=("coverage_95", "mean"),
            coverage_95_se=("coverage_95", "sem"),
            width_95=("width_95", "mean"),
        )
    )
    save_table(coverage.reset_index(), Path(bands))
