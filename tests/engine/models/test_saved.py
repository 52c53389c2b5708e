import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest

from engine.errors import GlycastError
from engine.models.active import BUNDLED, bundled
from engine.models.card import Findings
from engine.models.links import CurveLink
from engine.models.manifest import FORMAT
from engine.models.model import Model
from engine.models.saved import MANIFEST, SCORE_GRAPH, read_model
from engine.training.default.drafting import draft_model
from engine.training.onnx.export import export
from engine.training.run import Run


def rewritten(saved, name, change):
    buffer = BytesIO()
    with zipfile.ZipFile(BytesIO(saved.to_bytes())) as old, zipfile.ZipFile(buffer, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return buffer.getvalue()


def test_a_file_and_a_folder_give_the_answers_that_were_saved(saved, people, tmp_path):
    saved.write_file(tmp_path / "model.glycast")
    saved.write_folder(tmp_path / "folder")
    for source in ("model.glycast", "folder"):
        again = read_model(tmp_path / source)
        assert again.version == saved.version
        assert np.array_equal(Model(again).figure(people.cohort), Model(saved).figure(people.cohort))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        (SCORE_GRAPH, lambda content: content[:-1] + b"\xff"),
        (MANIFEST, lambda content: content.replace(b'"intercepts":[0.0]', b'"intercepts":[9.0]')),
        (MANIFEST, lambda content: content[:100]),
    ],
)
def test_a_damaged_model_is_refused(saved, name, change):
    with pytest.raises(GlycastError, match="damaged"):
        read_model(rewritten(saved, name, change))


def test_a_newer_format_is_refused_by_name(saved):
    with pytest.raises(GlycastError, match="newer Glycast"):
        read_model(rewritten(saved, MANIFEST, lambda _: json.dumps({"format": FORMAT + 1}).encode()))


def test_an_export_that_disagrees_with_the_fit_is_stopped(people):
    draft = draft_model(people, Run(), 0, "None.", Findings())
    with pytest.raises(ValueError, match="differs from the fitted model"):
        export(replace(draft, native=lambda matrix: draft.native(matrix) + 0.01), people, "default", Run())


def test_a_curve_claims_nothing_past_its_years():
    link = CurveLink((-5.0, 0.0), (1.0, 3.0), ((-5.0, -5 + np.log(3)), (0.0, np.log(3))))
    risk = link.risk(np.array([[-2.0]]), [0, 2, 3, 3.1])[0]
    assert risk[:3] == pytest.approx(1 - np.exp(-np.exp(-2) * np.array([0, 2, 3])))
    assert np.isnan(risk[3])
    assert link.horizon == 3


def test_the_bundled_future_model_assumes_no_population(people):
    with pytest.raises(GlycastError, match="--population"):
        Model(bundled("future")).figure(people.cohort)


def test_the_bundled_models_stay_under_40_mb():
    assert 0 < sum(path.stat().st_size for path in BUNDLED.glob("*/*")) < 40e6


def test_answering_loads_no_training_library_and_turns_telemetry_off():
    script = (
        "import os, sys; os.environ.pop('ORT_DISABLE_TELEMETRY')\n"
        "from engine.models.active import Model, bundled\n"
        "from engine.variables.cohort import Cohort\n"
        "Model(bundled('undiagnosed')).contributions(Cohort.of(age=50, sex=1, bmi=30))\n"
        "loaded = {'lightgbm', 'sklearn', 'torch', 'shap'} & {*sys.modules}\n"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], *loaded)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1"]
