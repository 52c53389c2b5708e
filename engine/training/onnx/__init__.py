"""Writing a fitted model as an ONNX graph."""
