from tests.engine.training.local.conftest import local_sample_at, recalibrated  # noqa: F401
