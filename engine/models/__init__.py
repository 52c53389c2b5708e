"""The saved-model format, and running it on onnxruntime."""
