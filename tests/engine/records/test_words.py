import re
import tomllib

from tests.paths import ROOT


def test_the_records_use_every_phrase_of_theirs_and_no_key_without_one():
    """Some keys are chosen from a table, or raised only when a disk fails, so no other test meets them."""
    tables = tomllib.loads((ROOT / "resources/languages/en/records.toml").read_text(encoding="utf-8"))
    paths = [*(ROOT / "engine/records").rglob("*.py"), *(ROOT / "engine/timeline").glob("*.py")]
    source = "".join(path.read_text(encoding="utf-8") for path in paths)
    used = set(re.findall(rf'(?<!DATABASE = )(?<!LINK = )"((?:{"|".join(tables)})\.\w+)"', source))
    assert used == {f"{table}.{key}" for table, keys in tables.items() for key in keys}
