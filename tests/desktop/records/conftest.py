from tests.engine.records.conftest import assessor, cheap_passwords, code, created, folder, now, records  # noqa: F401
