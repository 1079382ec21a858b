"""Turn a model's torch networks into OpenVINO graphs: `python -m pcb_inspection.models.export FOLDER OUT.zip`."""

import sys
from pathlib import Path

import numpy as np
import openvino as ov
import torch
from openvino import opset13 as ops
from openvino.passes import ConstantFolding, Manager
from openvino.utils import replace_node
from torch.nn import functional

from ..errors import InputError
from ..support.atomic import write_atomically
from .graphs import BAD_MODEL_STATUS, pack_graphs
from .networks.network import Enhancer, Predictor
from .spec import GRAPHS_FILE, GraphName, ModelSpec, content_hash, load_spec, model_folder
from .weights import load_network
from .windows import WindowPairs

VECTOR_CHANNELS = 16


def export_model(model: str | Path, out: Path | None = None) -> Path:
    """Write its graphs, by default into its own folder. Returns the file. Raises InputError for a bad model."""
    folder, spec = model_folder(model), load_spec(model)
    content_hash(folder, spec)
    network = load_network(folder, spec).fuse()
    graphs: dict[GraphName, ov.Model] = {
        "detect": _graph(Predictor(network), spec),
        "enhance": _graph(Enhancer(network), spec),
    }
    out = out or folder / GRAPHS_FILE
    try:
        write_atomically(out, pack_graphs(graphs, spec))
    except OSError as error:
        raise InputError(f"{out} cannot be written: {error.strerror}") from error
    return out


def _graph(module: torch.nn.Module, spec: ModelSpec) -> ov.Model:
    """For one window at a time."""
    blank = np.zeros((1, spec.window_px, spec.window_px, 3), np.uint8)
    inputs = tuple(torch.tensor(array) for array in WindowPairs(blank, blank).inputs_for(spec))
    model = ov.convert_model(torch.export.export(module.eval(), inputs), input=[array.shape for array in inputs])
    passes = Manager()
    passes.register_pass(ConstantFolding())
    passes.run_passes(model)
    for node in model.get_ordered_ops():
        if (faster := _faster_form(node)) is not None:
            replace_node(node, faster)
    _keep_front_in_float32(model)
    return model


def _keep_front_in_float32(model: ov.Model) -> None:
    """Bfloat16 has 8 bits, too few for the variances and height differences ahead of the first convolutions."""
    learned: set[str] = set()
    for node in model.get_ordered_ops():
        after_learned = any(source.get_node().get_name() in learned for source in node.input_values())
        if after_learned or "Convolution" in node.get_type_name():
            learned.add(node.get_name())
        else:
            node.get_rt_info()["precise_0"] = ""


def _faster_form(node: ov.Node) -> ov.Node | None:
    """An equal operation that OpenVINO's CPU kernels run several times faster, if there is one.

    Its pooling and resizing work across channels, so they waste most of each vector on an image. Both are separable
    and linear, which makes them two matrix products. Its reductions are slower than its pooling.
    """
    kind = node.get_type_name()
    if kind not in ("AvgPool", "Interpolate", "ReduceMean") or len(node.get_input_shape(0)) != 4:
        return None
    source = node.input_value(0)
    _, channels, *before = source.shape
    if kind == "ReduceMean":
        axes = node.input_value(1).get_node().get_data().ravel() % 4
        kernel = [side if axis in axes else 1 for axis, side in enumerate(before, 2)]
        pooled = ops.avg_pool(source, [1, 1], [0, 0], [0, 0], kernel, exclude_pad=True)
        return ops.reshape(pooled, list(node.get_output_shape(0)), special_zero=False)
    if channels >= VECTOR_CHANNELS:
        return None
    identity, settings = torch.eye(before[0])[None], node.get_attributes()
    if kind == "AvgPool":
        window = (settings[name][0] for name in ("kernel", "strides", "pads_begin"))
        matrix = functional.avg_pool1d(identity, *window, count_include_pad=False)[0].numpy()
    else:
        matrix = functional.interpolate(identity, node.get_output_shape(0)[2], mode="linear")[0].numpy()
    along_rows = ops.matmul(source, ops.constant(matrix), False, False)
    return ops.matmul(ops.constant(matrix.T.copy()), along_rows, False, False)


if __name__ == "__main__":
    try:
        export_model(Path(sys.argv[1]), Path(sys.argv[2]))
    except InputError as error:
        print(error)
        sys.exit(BAD_MODEL_STATUS)
