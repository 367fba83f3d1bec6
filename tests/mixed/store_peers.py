"""Store R's fits of the cases whose names start with any argument, or of all. All take about ten minutes."""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from tests.mixed.cases import CASES, table_of

STORED = Path(__file__).with_name("peer_values.csv")


def fitted_by_r(cases):
    with tempfile.TemporaryDirectory() as folder:
        for number, case in enumerate(cases.values(), 1):
            table = table_of(case, lambda: Path(os.environ["MSCFAST_TEST_DATA"]))
            table.to_csv(Path(folder, f"{number}.csv"), index=False)
        pd.DataFrame(cases.values()).assign(name=list(cases)).to_csv(Path(folder, "cases.csv"), index=False)
        done = subprocess.run(
            ["Rscript", STORED.with_name("peers.R"), folder], stdout=subprocess.PIPE, check=True
        )
    return pd.read_csv(io.BytesIO(done.stdout), names=["case", "kind", "name", "value"], dtype={"name": str})


if __name__ == "__main__":
    fresh = fitted_by_r(
        {name: case for name, case in CASES.items() if name.startswith((*sys.argv[1:],) or "")}
    )
    kept = pd.read_csv(STORED, dtype={"name": str}) if STORED.exists() else fresh
    pd.concat([kept[~kept["case"].isin(fresh["case"])], fresh]).to_csv(STORED, index=False)
