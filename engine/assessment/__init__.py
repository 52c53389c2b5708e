"""Rules, answers, explanations, suggestions and published scores."""
