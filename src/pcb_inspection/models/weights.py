"""Networks to and from model folders. Weights are safetensors, so loading one runs no code."""

import hashlib
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save

from ..errors import InputError
from ..support.atomic import write_atomically
from .networks.network import PairNetwork
from .spec import SPEC_FILE, WEIGHTS_FILE, ModelSpec


def save_model(folder: Path, spec: ModelSpec, network: PairNetwork) -> None:
    """Kernels are stored in 16 bits. Vectors keep 32, because a batch norm's variance can be tiny."""
    tensors = {
        name: (tensor.half() if tensor.ndim == 4 else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    weights = save(tensors)
    spec = spec.model_copy(update={"weights_sha256": hashlib.sha256(weights).hexdigest()})
    write_atomically(folder / WEIGHTS_FILE, weights)
    write_atomically(folder / SPEC_FILE, (spec.model_dump_json(indent=2) + "\n").encode())


def load_network(folder: Path, spec: ModelSpec) -> PairNetwork:
    """Float32, on the CPU, in evaluation mode. Raises InputError where the weights are damaged or do not fit."""
    path = folder / WEIGHTS_FILE
    try:
        tensors = load_file(path)
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"{path} is damaged: it holds weights that are not finite")
    network = PairNetwork(spec)
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise InputError(f"{path} does not fit the network that {SPEC_FILE} describes") from error
    return network.eval()
