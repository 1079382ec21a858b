import numpy as np
import pytest
import torch
import torchvision
from safetensors.torch import save_file

from pcb_inspection.models.backbone import load_backbone


@pytest.fixture(scope="session")
def resnet():
    """Untrained, so that no test needs a download. Random filters still tell plain defects from good boards."""
    torch.manual_seed(0)
    network = torchvision.models.resnet18().eval()
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            for values in (module.weight.data, module.running_var):
                values.uniform_(0.7, 1.3)
            for values in (module.bias.data, module.running_mean):
                values.normal_(0, 0.2)
    return network


@pytest.fixture(scope="session")
def backbone_folder(resnet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("backbone")
    early = {name: tensor for name, tensor in resnet.state_dict().items() if not name.startswith(("layer3", "layer4"))}
    save_file(early, folder / "model.safetensors")
    return folder


@pytest.fixture(scope="session")
def backbone(backbone_folder):
    return load_backbone(backbone_folder)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
