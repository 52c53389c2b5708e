from tests.engine.sheets.conftest import read, said, samples  # noqa: F401
