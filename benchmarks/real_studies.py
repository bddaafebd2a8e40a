"""The public multi-experiment studies, as `compare` takes them."""

from pathlib import Path
from typing import Any

import pandas as pd

from lv_pgmpy import read_experiments

# What each reagent of Sachs et al. (2005) acts on. LY294002 inhibits PI3K, which was not measured.
REAGENTS = {
    "*aktinhib": "pakts473",
    "*g0076": "PKC",
    "*psitect": "PIP2",
    "*u0126": "pmek",
    "*pma": "PKC",
    "*b2camp": "PKA",
}


def load_real_studies(folder: Path) -> dict[str, dict[str, Any]]:
    def study(name: str, files: Any, **options: Any) -> dict[str, Any]:
        read = read_experiments(files, **options)
        truth = pd.read_csv(folder / name / "truth.csv")
        return {"data": read.data, "experiment": read.experiment, "targets": read.targets, "truth": truth}

    # The first nine workbooks are the conditions that Sachs et al. analysed.
    workbooks = sorted((folder / "sachs" / "raw").glob("?. *.xls"))
    sensors = sorted(set(pd.read_csv(folder / "light_tunnel" / "truth.csv").to_numpy().ravel()))
    colours = {f"*_{colour}_*": colour for colour in ("red", "green", "blue")}
    return {
        "Sachs, discrete": study("sachs", folder / "sachs" / "data.csv", experiment="experiment", targets="target"),
        "Sachs, raw": study("sachs", workbooks, targets=REAGENTS, log=True),
        "gmInt": study("gmint", folder / "gmint" / "data.csv", targets="target"),
        "Light tunnel": study(
            "light_tunnel", sorted((folder / "light_tunnel").glob("uniform_*.csv")), targets=colours, columns=sensors
        ),
    }
