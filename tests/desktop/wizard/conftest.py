from tests.engine.training.local.conftest import recalibrated, study_at  # noqa: F401
