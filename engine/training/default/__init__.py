"""The default kind of model: a smooth curve for each input, with shallow monotone trees on top."""
