"""Makes the fixture of today's model format, from made-up patients: `python -m tests.formats.make_model`.

Run it once when a format is released. The fixtures of earlier formats are never made again.
"""

import json
from dataclasses import replace
from datetime import date
from pathlib import Path

from build.made_up_clinics import MadeUpClinic
from engine.clinic import Clinic
from engine.models.manifest import FORMAT
from engine.models.model import Model
from engine.training.local.sample import local_sample_of
from engine.training.local.training import train
from engine.training.run import Run
from engine.variables.catalogue import Variable
from engine.variables.cohort import Cohort, Column

MARKER = Variable(name="own_marker", label="Marker", group="extra")
UNKNOWN = float("nan")


def answers(model):
    """What a later version must still say of three made-up patients."""
    cohort = Cohort.of(age=[35, 54, 70], sex=[0, 0, 1], bmi=[22, 31, 27], fasting_glucose=[UNKNOWN, 6.0, 5.2])
    cohort = cohort.with_columns([Column.of(MARKER, [0.5, UNKNOWN, -1])])
    years = [1, 2, 3]
    low, high = model.curve_interval(cohort, years)
    found = {"curve": model.curve(cohort, years), "low": low, "high": high}
    found |= {"peers": model.peer_curve(cohort, years), "reasons": model.contributions(cohort).values}
    return {name: each.ravel().round(7).tolist() for name, each in found.items()}


if __name__ == "__main__":
    clinic = MadeUpClinic(shift=1.0, marker=2.0, followed=(1, 3.3))
    observed, marker = clinic.patients(4000)
    observed = replace(observed, cohort=observed.cohort.with_columns([Column.of(MARKER, marker)]))
    local = local_sample_of(observed, clinic.model, Clinic(name="a made-up clinic"), date.today())
    saved = train(local, clinic.model, None, Run()).model.with_manifest(name="Made-up model")
    assert MARKER in saved.manifest.extra_variables
    path = Path(__file__).with_name(f"model-{FORMAT}.glycast")
    saved.write_file(path)
    path.with_suffix(".json").write_text(
        json.dumps({"version": saved.version, **answers(Model(saved))}) + "\n"
    )
