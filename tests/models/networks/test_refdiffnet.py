"""RefDiffNet against its paper's equations, written out again in NumPy."""

import itertools

import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from pcb_inspection.models.networks.attention import CoordinateAttention
from pcb_inspection.models.networks.refdiffnet import LocalContrastNorm, RefDiffNet
from pcb_inspection.models.spec import ALL_CUES

pytestmark = pytest.mark.usefixtures("seeded_torch")


def paper_lcn(plane, epsilon=1e-3):
    out = np.empty_like(plane)
    for u, v in np.ndindex(plane.shape):
        around = plane[max(u - 3, 0) : u + 4, max(v - 3, 0) : v + 4]
        out[u, v] = (plane[u, v] - around.mean()) / np.sqrt(around.var() + epsilon)
    return out


def paper_haar(plane):
    a, b, c, d = plane[::2, ::2], plane[::2, 1::2], plane[1::2, ::2], plane[1::2, 1::2]
    return [(a + b + c + d) / 2, (-a - b + c + d) / 2, (-a + b - c + d) / 2, (a - b - c + d) / 2]


def paper_dilation(plane):
    return np.lib.stride_tricks.sliding_window_view(np.pad(plane, 1), (3, 3)).max((2, 3))


def paper_cues(image, reference):
    image, reference = ([paper_lcn(plane) for plane in side[0].numpy()] for side in (image, reference))
    residuals = [(d - g).reshape(6, 2, 8, 2).mean((1, 3)) for d, g in zip(image, reference, strict=True)]
    signed = [np.maximum(sign * residual, 0) for sign in (1, -1) for residual in residuals]
    return {
        "haar": [band for plane in image + reference for band in paper_haar(plane)],
        "signed": signed,
        "morphology": [paper_dilation(plane) for plane in signed],
    }


@pytest.mark.parametrize("cues", [c for n in (1, 2, 3) for c in itertools.combinations(ALL_CUES, n)], ids="+".join)
def test_cue_stack_follows_equations_2_to_11(cues):
    image, reference = torch.rand(2, 1, 3, 12, 16)
    expected = paper_cues(image, reference)
    block = RefDiffNet(3, cues)
    stack = block.cue_stack(image, reference)[0]
    np.testing.assert_allclose(stack, [plane for cue in cues for plane in expected[cue]], atol=1e-4)
    assert block(image, reference).shape == image.shape


def test_output_follows_equations_12_to_19_and_1():
    block, (image, reference) = RefDiffNet().eval(), torch.rand(2, 1, 3, 16, 16)
    block.alpha.data.fill_(3.0)
    features = block.encoder(block.cue_stack(image, reference))
    assert features.shape == (1, 24, 8, 8)
    recalibrated = features * block.channel_gate.excite(features.mean((2, 3), keepdim=True)).sigmoid()
    upsample = torch.nn.Upsample(scale_factor=2, mode="bilinear")
    correction, gate = upsample(block.correction(recalibrated)), upsample(block.spatial_gate(recalibrated))
    enhanced, our_gate = block.enhance(image, reference)
    torch.testing.assert_close(our_gate, gate)
    torch.testing.assert_close(enhanced, (image + 3.0 * gate * correction).clamp(0, 1))


def test_the_correction_is_bounded_by_alpha_whatever_the_weights():
    block, (image, reference) = RefDiffNet(), torch.rand(2, 2, 3, 16, 16)
    block.correction[2].weight.data *= 1000
    assert 0.05 < (block(image, reference) - image).abs().max() <= block.alpha


def test_coordinate_attention_is_a_row_weight_times_a_column_weight():
    features = torch.rand(1, 8, 6, 10) + 0.5
    weights = CoordinateAttention(8).eval()(features) / features
    torch.testing.assert_close(weights * weights[..., :1, :1], weights[..., :1] * weights[..., :1, :])


def test_lcn_ignores_light_and_leaves_noise_small():
    pattern, normalize = (torch.rand(1, 1, 32, 32) > 0.5) * 0.5, LocalContrastNorm()
    torch.testing.assert_close(normalize(pattern * 1.3 + 0.2), normalize(pattern), atol=0.03, rtol=0.02)
    assert normalize(0.5 + torch.randn(1, 1, 32, 32) * 2 / 255).std() < 0.3


@pytest.mark.parametrize(("channels", "shrink", "size"), [(1, 1, (30, 18)), (4, 2, (32, 48)), (3, 1, (17, 21))])
def test_any_channels_and_size(channels, shrink, size):
    image = torch.rand(2, channels, *size)
    enhanced, gate = RefDiffNet(channels, shrink=shrink).enhance(image, image.flip(3))
    assert (enhanced.shape, gate.shape) == (image.shape, (2, 1, *size))


def test_size_and_work_are_the_papers():
    block, image = RefDiffNet().eval().to("meta"), torch.empty(1, 3, 640, 640, device="meta")
    with FlopCounterMode(display=False) as counter:
        block(image, image)
    assert 4000 <= sum(parameter.numel() for parameter in block.parameters()) <= 5000
    assert 0.7e9 <= counter.get_total_flops() <= 0.8e9


@pytest.mark.parametrize("cues", [(), ("wavelet",)])
def test_unknown_or_no_cues_are_refused(cues):
    with pytest.raises(ValueError, match="cues must be"):
        RefDiffNet(3, cues)
