"""OpenVINO on a CPU, in bfloat16 where the processor has it."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import openvino as ov

from ...errors import InputError
from . import BAD_MODEL_STATUS

MAX_STREAMS = 8  # a board seldom has more windows, and each stream costs memory and start-up time
MODEL_FILE = "model.xml"
CHECKSUM_FILE = "sha256"


class CpuRuntime:
    """Each core takes whole windows, one at a time. They stay in its cache, and one compiled shape serves any batch."""

    def __init__(self, folder: Path, digest: str) -> None:
        core = ov.Core()
        precision = "bf16" if "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES") else "f32"
        streams = min(core.get_property("CPU", "RANGE_FOR_STREAMS")[1], MAX_STREAMS)
        settings = {"INFERENCE_PRECISION_HINT": precision, "NUM_STREAMS": streams, "ENABLE_CPU_PINNING": False}
        compiled = core.compile_model(_converted(core, folder, digest), "CPU", settings)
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


def _converted(core: ov.Core, folder: Path, digest: str) -> ov.Model:
    """From the cache if it is there and sound. A cache that cannot be written costs only time."""
    entry = _cache_entry(digest)
    with suppress(OSError):
        if (entry / CHECKSUM_FILE).read_bytes() == _checksum(entry):
            return core.read_model(entry / MODEL_FILE)
    with tempfile.TemporaryDirectory() as scratch:
        _convert_in_subprocess(folder, Path(scratch))
        with suppress(OSError):
            (Path(scratch) / CHECKSUM_FILE).write_bytes(_checksum(Path(scratch)))
            _publish(Path(scratch), entry)
        return core.read_model(Path(scratch) / MODEL_FILE)


def _checksum(entry: Path) -> bytes:
    """OpenVINO would run damaged weights without a word."""
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(entry.glob("model.*")))).hexdigest().encode()


def _cache_entry(digest: str) -> Path:
    """Named after all that shapes the result: the model, OpenVINO's version and the networks' code."""
    package = Path(__file__).parents[1]
    sources = [*sorted(package.glob("networks/*.py")), package / "runtimes" / "convert.py"]
    code = hashlib.sha256(ov.get_version().encode() + b"".join(source.read_bytes() for source in sources))
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    return cache / "pcb_inspection" / f"{digest}-{code.hexdigest()[:12]}"


def _convert_in_subprocess(folder: Path, out: Path) -> None:
    command = [sys.executable, "-m", f"{__package__}.convert", str(folder.resolve()), MODEL_FILE]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(str(Path(path).resolve()) for path in sys.path)}
    done = subprocess.run(command, cwd=out, env=environment, capture_output=True, text=True, check=False)
    if done.returncode == BAD_MODEL_STATUS:
        raise InputError(done.stdout.strip())
    if done.returncode:
        raise RuntimeError(f"converting {folder} to OpenVINO failed:\n{done.stderr}")


def _publish(made: Path, entry: Path) -> None:
    """Readers see the whole entry or none of it."""
    entry.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=entry.parent) as staging:
        draft = Path(shutil.copytree(made, Path(staging) / "draft"))
        with suppress(FileNotFoundError):
            entry.rename(Path(staging) / "replaced")
        draft.rename(entry)
