from tests.engine.assessment.conftest import assessed, future_model, made_up_models, patient, typed  # noqa: F401
