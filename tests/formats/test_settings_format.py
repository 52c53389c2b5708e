"""Settings that a released Glycast saved must be read by every later one."""

import json
import shutil
from pathlib import Path

import msgspec

from engine.clinic import load_clinic


def test_every_setting_is_read(home):
    saved = Path(__file__).with_name("settings-1.json")
    home.mkdir(exist_ok=True)
    shutil.copy(saved, home / "settings.json")
    assert json.loads(saved.read_bytes()).items() <= json.loads(msgspec.json.encode(load_clinic())).items()
