"""OpenVINO on a CPU, in bfloat16 where the processor has it."""

import numpy as np
import openvino as ov

MAX_STREAMS = 8  # a board seldom has more windows, and each stream costs memory and start-up time


class CpuRuntime:
    """Each core takes whole windows, one at a time. They stay in its cache, and one compiled shape serves any batch."""

    def __init__(self, graph: ov.Model, exact: bool = False) -> None:
        core = ov.Core()
        has_bfloat16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        precision = "bf16" if has_bfloat16 and not exact else "f32"
        streams = min(core.get_property("CPU", "RANGE_FOR_STREAMS")[1], MAX_STREAMS)
        settings = {"INFERENCE_PRECISION_HINT": precision, "NUM_STREAMS": streams, "ENABLE_CPU_PINNING": False}
        compiled = core.compile_model(graph, "CPU", settings)
        self.name = f"openvino-{precision}"
        self._output_shape = list(compiled.output().shape)[1:]
        # Two for each stream, so that none waits for Python to hand it the next window.
        self._requests = [compiled.create_infer_request() for _ in range(2 * streams)]

    def __call__(self, inputs: list[np.ndarray]) -> np.ndarray:
        predictions = np.empty((len(inputs[0]), *self._output_shape), np.float32)
        running: list[tuple[int, ov.InferRequest]] = []

        def collect_oldest() -> None:
            index, request = running.pop(0)
            request.wait()
            predictions[index] = request.get_output_tensor().data[0]

        try:
            for index in range(len(predictions)):
                if len(running) == len(self._requests):
                    collect_oldest()
                request = self._requests[index % len(self._requests)]
                for tensor, array in zip(request.input_tensors, inputs, strict=True):
                    tensor.data[0] = array[index]
                request.start_async()
                running.append((index, request))
        finally:
            while running:
                collect_oldest()
        return predictions
