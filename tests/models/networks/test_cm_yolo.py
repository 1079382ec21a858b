"""CASC and DAWF against the CM-YOLO paper's equations, and the network that they make."""

import pytest
import torch
from torch.nn import functional

from pcb_inspection.models import Architecture, ModelSpec
from pcb_inspection.models.networks.casc import CASC, ChannelAttention, DFConv, SpatialAttention
from pcb_inspection.models.networks.dawf import DAWF
from pcb_inspection.models.networks.network import PairNetwork
from pcb_inspection.models.networks.streams import HeightLevels
from pcb_inspection.training.settings import VARIANTS

pytestmark = pytest.mark.usefixtures("seeded_torch")


def network_of(**shape):
    return PairNetwork(ModelSpec(name="test", labels=tuple("abcde"), window_px=64, architecture=Architecture(**shape)))


def randomised(module):
    for parameter in module.parameters():
        parameter.data.uniform_(-1, 1)
    return module


def test_dfconv_gives_each_quarter_its_own_kernel_size():
    block, profile = DFConv(8), torch.randn(2, 8, 20)
    quarters = zip(profile.chunk(4, 1), block.conv.weight.chunk(4), block.conv.bias.chunk(4), (1, 2, 3, 4), strict=True)
    expected = [
        functional.conv1d(part, weight[..., 4 - reach : 5 + reach], bias, padding=reach, groups=2)
        for part, weight, bias, reach in quarters
    ]
    torch.testing.assert_close(block(profile), torch.cat(expected, 1))


def test_spatial_attention_follows_equations_1_to_3():
    block, x = randomised(SpatialAttention(8)), torch.randn(2, 8, 6, 10)
    by_row, by_column = (block.norm(block.dfconv(profile)).softmax(2) for profile in (x.mean(3), x.mean(2)))
    torch.testing.assert_close(block(x), torch.einsum("bchw,bch,bcw->bchw", x, by_row, by_column) * 6 * 10)


def test_channel_attention_follows_equations_4_to_8():
    block, x = randomised(ChannelAttention(8)), torch.randn(2, 8, 6, 10)
    pooled = block.norm(functional.max_pool2d(x, 2))
    query, key, value = (
        functional.conv2d(pooled, gain.view(8, 1, 1, 1), offset.view(8), groups=8).flatten(2)
        for gain, offset in zip(block.gain, block.offset, strict=True)
    )
    weights = functional.scaled_dot_product_attention(query, key, value).amax(2).softmax(1)
    torch.testing.assert_close(block(x), x * weights[..., None, None] * 8)


def test_the_signal_survives_both_softmaxes():
    x = torch.randn(2, 64, 20, 20)
    assert 0.7 < (CASC(64)(x) - x).std() < 2


def test_dawf_follows_equations_9_to_16():
    block, (color, height) = DAWF(16), torch.randn(2, 2, 16, 5, 5)
    block.weights.data = torch.tensor([0.3, 1.7])
    outputs = []
    for mode, gate in ((color + height, block.common_gate), (color - height, block.differential_gate)):
        pooled = functional.adaptive_avg_pool2d(mode, 1), functional.adaptive_max_pool2d(mode, 1)
        amplified = mode * sum(map(block.hourglass, pooled)).softmax(1) * 16 + mode
        outputs.append(amplified * gate(amplified))
    torch.testing.assert_close(block(color, height), (0.3 * outputs[0] + 1.7 * outputs[1]) / (0.3 + 1.7 + 1e-4))


def test_size_is_the_papers():
    assert sum(parameter.numel() for parameter in network_of().parameters()) == pytest.approx(2_511_527, rel=0.15)


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_variant_uses_its_own_streams_and_all_its_weights(variant):
    network = network_of(**VARIANTS[variant])
    inputs = [torch.rand(2, channels, 64, 64, requires_grad=True) for channels in (3, 3, 1, 1)]
    sum(logits.square().sum() for logits in network(*inputs)).backward()
    expected = {"rgb-only": [1, 1, 0, 0], "plain": [1, 1, 0, 0], "depth-only": [0, 0, 1, 1]}.get(variant, [1] * 4)
    assert [tensor.grad is not None for tensor in inputs] == expected
    assert all(parameter.grad is not None for parameter in network.parameters() if parameter.requires_grad)
    kinds = set(map(type, network.modules()))
    assert (CASC in kinds) == (variant in ("cm-yolo", "casc-only"))
    assert (DAWF in kinds) == (variant in ("cm-yolo", "dawf-only"))


def test_a_hole_in_the_depth_is_no_difference():
    nan, inf = torch.nan, torch.inf
    sides = torch.tensor([[nan, 2.0, nan, inf, 0.45], [1.0, nan, nan, 1.0, 0.2]]).view(2, 1, 1, 1, 5)
    level, golden_level, extra = HeightLevels()(*sides)
    assert torch.equal(level[..., :4], golden_level[..., :4])
    torch.testing.assert_close(extra[0, :, 0], torch.tensor([[0, 0, 0, 0, 0.5], [0, 0, 0, 0, 1]]))
