"""A model's networks as OpenVINO graphs, so that a CPU runs them without torch.

They are kept beside the weights in a zip file, whose checksums matter: OpenVINO would run damaged weights silently.
"""

import io
import os
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import openvino as ov

from ..errors import InputError
from ..support.atomic import write_atomically
from ..support.extras import has_extra, needs_extra
from .spec import GRAPHS_FILE, GraphName, ModelSpec

BAD_MODEL_STATUS = 3  # the exporter's exit status when the model is at fault; the reason is on its standard output


def pack_graphs(graphs: Mapping[GraphName, ov.Model], spec: ModelSpec) -> bytes:
    """The content of `GRAPHS_FILE`."""
    content = io.BytesIO()
    with ZipFile(content, "w") as archive, tempfile.TemporaryDirectory() as scratch:
        archive.comment = _source(spec)
        for name, graph in graphs.items():
            ov.save_model(graph, xml := Path(scratch, f"{name}.xml"), compress_to_fp16=False)
            archive.writestr(ZipInfo(xml.name), xml.read_bytes(), ZIP_DEFLATED)
            archive.writestr(ZipInfo(f"{name}.bin"), xml.with_suffix(".bin").read_bytes())
    return content.getvalue()


def read_graph(folder: Path, spec: ModelSpec, name: GraphName) -> ov.Model:
    """Graphs that are missing, damaged or of other weights are exported again. Raises InputError if they cannot be."""
    try:
        return _unpack((folder / GRAPHS_FILE).read_bytes(), spec, name)
    except (OSError, BadZipFile, zlib.error, KeyError, ValueError, RuntimeError) as error:
        if not has_extra("train"):
            fault = "is missing" if isinstance(error, FileNotFoundError) else f"cannot be used ({error})"
            raise InputError(
                f"{folder / GRAPHS_FILE} {fault}. Make it once, on any machine, with `pcb-inspect export {folder}`, "
                f"which {needs_extra('train')}"
            ) from error
    content = _export_in_subprocess(folder)
    with suppress(OSError):  # a folder that cannot be written costs only time
        write_atomically(folder / GRAPHS_FILE, content)
    return _unpack(content, spec, name)


def _source(spec: ModelSpec) -> bytes:
    """All that shapes the graphs. A model's name, labels and threshold may be edited without a new export."""
    shape = spec.model_dump_json(include={"weights_sha256", "window_px", "color_channels", "architecture"})
    return f"{len(spec.labels)} labels, {shape}".encode()


def _unpack(content: bytes, spec: ModelSpec, name: GraphName) -> ov.Model:
    with ZipFile(io.BytesIO(content)) as archive:
        if archive.comment != _source(spec):
            raise ValueError("it was made from other weights or for another network")
        return ov.Core().read_model(archive.read(f"{name}.xml"), archive.read(f"{name}.bin"))


def _export_in_subprocess(folder: Path) -> bytes:
    """So that torch never enters the inspector's process."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(str(Path(path).resolve()) for path in sys.path)}
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", f"{__package__}.export", str(folder.resolve()), GRAPHS_FILE]
        done = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, text=True, check=False)
        if done.returncode == BAD_MODEL_STATUS:
            raise InputError(done.stdout.strip())
        if done.returncode:
            raise RuntimeError(f"exporting {folder} to OpenVINO failed:\n{done.stderr}")
        return Path(scratch, GRAPHS_FILE).read_bytes()
