"""`glycast assess` as a whole process, on made-up patients saved as an ordinary sheet."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from build.benchmarks.timing import Timing
from build.made_up import made_up_cohort, true_risk
from engine.sheets.export import export
from engine.sheets.export_table import Heading, Table

ROOT = Path(__file__).parents[2]
SIZES = (1, 1_000, 100_000, 1_000_000)
RIVAL_ROWS = 50_000
_TARGETS_MB = {160_589: 1000, 1_000_000: 3000}

# A child's peak memory starts at its parent's, so a small process of its own stands between.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)
"""

_RIVAL = """
import sys
import lightgbm, numpy as np, pandas as pd, shap
sheet = pd.read_excel(sys.argv[1], dtype={"patient_id": str})
inputs = sheet.select_dtypes("number")
model = lightgbm.Booster(model_file=sys.argv[2])
sheet["risk"] = model.predict(inputs.to_numpy())
effects = shap.TreeExplainer(model).shap_values(inputs.to_numpy())
sheet["drivers"] = [", ".join(row) for row in inputs.columns.to_numpy()[np.argsort(-effects)[:, :3]]]
sheet.to_csv(sys.argv[3], index=False)
"""


def timings(rows: int) -> Iterator[Timing]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        sheet = write_sheet(folder / "patients.csv", rows)
        for kind in ("csv", "xlsx"):
            seconds, peak = _assess(sheet, folder / f"results.{kind}")
            yield Timing(
                f"glycast assess, CSV to {'CSV' if kind == 'csv' else kind}",
                rows,
                seconds,
                target=1.0 if rows == 1 else None,
                peak_mb=peak,
                target_mb=min((mb for most, mb in _TARGETS_MB.items() if rows <= most), default=None),
            )
        if RIVAL_ROWS <= rows <= 2 * RIVAL_ROWS:
            yield against_a_script(folder, RIVAL_ROWS)


def against_a_script(folder: Path, rows: int) -> Timing:
    """The script is spared its training, and works out no rules and no suggestions."""
    import lightgbm

    taught = made_up_cohort(20_000, seed=2, blanks=0)
    cases = np.random.default_rng(2).random(len(taught)) < true_risk(taught, 5)
    numbers = [name for name, column in taught.columns.items() if not column.variable.answers]
    settings = {"objective": "binary", "num_leaves": 8, "verbose": -1}
    lightgbm.train(settings, lightgbm.Dataset(taught.matrix(numbers), cases), 400).save_model(
        folder / "rival.txt"
    )
    sheet = write_sheet(folder / "patients.xlsx", rows)
    seconds, peak = _assess(sheet, folder / "results.csv")
    rival_seconds, _ = _measured(folder, "-c", _RIVAL, sheet, folder / "rival.txt", folder / "rival.csv")
    return Timing(
        "glycast assess, xlsx to CSV",
        rows,
        seconds,
        rival="pandas.read_excel, LightGBM and shap",
        rival_seconds=rival_seconds,
        times_faster=4,
        peak_mb=peak,
    )


def write_sheet(path: Path, rows: int) -> Path:
    headings = [Heading("patient_id"), Heading("name")]
    columns = [
        np.array([form.format(row) for row in range(rows)], dtype=object) for form in ("{:07}", "Made-up {}")
    ]
    for column in made_up_cohort(rows, seed=1).columns.values():
        variable = column.variable
        headings.append(Heading(variable.header, "text" if variable.answers else "number"))
        if variable.answers:
            codes = np.nan_to_num(column.values, nan=-1).astype(int)
            columns.append(np.array([*variable.answers, ""], dtype=object)[codes])
        else:
            columns.append(np.round(column.values, variable.unit().decimals))
    parts = ([each[start : start + 10_000] for each in columns] for start in range(0, rows, 10_000))
    export(Table("Patients", headings, rows, parts), path)
    return path


def _assess(sheet: Path, output: Path) -> tuple[float, float]:
    return _measured(
        sheet.parent, "-m", "desktop.cli", "assess", sheet, "-o", output, "--population", "china"
    )


def _measured(home: Path, *arguments: str | Path) -> tuple[float, float]:
    """A Python process's seconds and peak megabytes."""
    done = subprocess.run(
        [sys.executable, "-c", _MEASURE, sys.executable, *arguments],
        cwd=ROOT,
        env=os.environ | {"GLYCAST_HOME": str(home)},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak
