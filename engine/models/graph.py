"""Running an ONNX graph."""

import os

import numpy as np

from engine.arrays import Floats
from engine.errors import GlycastError

_BATCH = 8192


class Graph:
    """A graph with one input, `inputs`: single-precision rows with NaN for unknown."""

    def __init__(self, content: bytes) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # Idle worker threads would otherwise keep a core busy after each keystroke.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # A graph may name other files that hold its weights. No file can be found under this "folder".
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise GlycastError("The model's graph cannot be run. Export the model again.") from error
        self.outputs = tuple(output.name for output in self._session.get_outputs())

    def run(self, output: str, matrix: Floats) -> Floats:
        """One output, with a row for each row of `matrix`."""
        rows = np.ascontiguousarray(matrix, dtype=np.float32)
        if not len(rows):
            return self.run(output, np.zeros((1, rows.shape[1])))[:0]
        batches = (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))
        results = [self._session.run([output], {"inputs": batch})[0] for batch in batches]
        return np.concatenate(results, dtype=np.float64).reshape(len(rows), -1)
