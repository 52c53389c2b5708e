from tests.engine.sheets.conftest import read, said  # noqa: F401
