"""Running an ONNX graph."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.errors import GlycastError

_BATCH = 1024


class Graph:
    """A graph with one input, `inputs`: single-precision rows with NaN for unknown."""

    def __init__(self, content: bytes) -> None:
        import onnxruntime

        # The build for Windows ignores the setting in engine/__init__.py.
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # Whole batches side by side use the cores better than onnxruntime's threads within a batch.
        options.intra_op_num_threads = 1
        # A graph may name other files that hold its weights. No file can be found under this "folder".
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise GlycastError("model_file.graph_unrunnable") from error
        self.outputs = tuple(output.name for output in self._session.get_outputs())

    def run(self, output: str, matrix: Floats) -> Floats:
        """One output, with a row for each row of `matrix`."""
        rows = np.ascontiguousarray(matrix, dtype=np.float32)
        if not len(rows):
            return self.run(output, np.zeros((1, rows.shape[1])))[:0]

        def batch(start: int) -> Any:
            return self._session.run([output], {"inputs": rows[start : start + _BATCH]})[0]

        starts = range(0, len(rows), _BATCH)
        if len(starts) == 1:
            results = [batch(0)]
        else:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                results = list(pool.map(batch, starts))
        return np.concatenate(results, dtype=np.float64).reshape(len(rows), -1)
