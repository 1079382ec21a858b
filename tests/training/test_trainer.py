from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from pcb_inspection.cli.train import PRESET_NAMES, VARIANT_NAMES
from pcb_inspection.errors import InputError
from pcb_inspection.models import load_spec
from pcb_inspection.models.boxes import BOX_PAD_PX
from pcb_inspection.models.networks.network import PairNetwork
from pcb_inspection.models.spec import model_folder
from pcb_inspection.models.weights import load_network
from pcb_inspection.training.checkpoint import restore_checkpoint, save_checkpoint
from pcb_inspection.training.curriculum import TrainingData, plan
from pcb_inspection.training.loss import DetectionLoss
from pcb_inspection.training.pool import WindowPool
from pcb_inspection.training.settings import PRESETS, VARIANTS, make_settings
from pcb_inspection.training.train import fine_tunable
from pcb_inspection.training.trainer import Trainer, learning_rate
from pcb_inspection.training.validation import validate
from pcb_inspection.training.windows import draw_arrays

# isort: split
from ultralytics.utils.loss import v8DetectionLoss
from ultralytics.utils.ops import xyxy2xywh

pytestmark = pytest.mark.slow

CPU = torch.device("cpu")
SIMULATED = TrainingData(simulated=True)


def small_run(**choices):
    torch.manual_seed(0)
    settings = make_settings(window_px=64, **{"variant": "plain"} | choices)
    curriculum = plan(SIMULATED, "test", settings)
    batch = draw_arrays(curriculum.training, curriculum.spec, 8, np.random.default_rng(0))
    return Trainer(PairNetwork(curriculum.spec), curriculum.spec, settings, CPU, 0.9), list(map(torch.tensor, batch))


def test_the_loss_equals_ultralytics_own():
    torch.manual_seed(0)
    network = PairNetwork(load_spec("assembled"))
    sides, classes = torch.randn(3, 64, 336) - 0.6 * torch.arange(16).repeat(4)[:, None], torch.randn(3, 5, 336)
    boxes = torch.full((3, 4, 5), -1.0)
    boxes[0, :2] = torch.tensor([[10.0, 12, 41, 50, 1], [30, 30, 100, 90, 4]])
    boxes[2, 1] = torch.tensor([70.0, 5, 85, 22, 0])
    real = boxes[boxes[..., 4] >= 0]
    gains = SimpleNamespace(box=7.5, cls=1.0, dfl=1.5)
    theirs = v8DetectionLoss(SimpleNamespace(parameters=network.parameters, args=gains, model=[network.head]))
    padded = xyxy2xywh(real[:, :4] + BOX_PAD_PX * torch.tensor([-1, -1, 1, 1])) / 128
    expected, _ = theirs(
        {"boxes": sides, "scores": classes, "feats": [torch.empty(0, 0, *grid) for grid in network.grids]},
        {"batch_idx": torch.tensor([0, 0, 2]), "cls": real[:, 4], "bboxes": padded},
    )
    assert DetectionLoss(network)(sides, classes, boxes).item() == pytest.approx(expected.sum().item() / 3, rel=1e-4)


@pytest.mark.parametrize("choices", [{}, {"optimizer": "sgd", "learning_rate": 0.02}])
def test_the_loss_falls(choices):
    trainer, batch = small_run(**choices)
    losses = [trainer.step(batch, 0.1).item() for _ in range(30)]
    assert np.mean(losses[-5:]) < 0.85 * np.mean(losses[:3])


def test_a_step_reads_nothing_back_so_a_gpu_can_record_it():
    called = set()

    class Spy(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
            called.add(function.__name__.split(".")[0])
            return function(*arguments, **keywords or {})

    trainer, batch = small_run(variant="cm-yolo")
    with Spy():
        trainer.backpropagate(batch)
    assert "convolution_backward" in called
    assert not called & {"_local_scalar_dense", "nonzero", "masked_select", "_unique2", "lift_fresh"}


def test_a_restored_run_takes_the_very_same_next_step(tmp_path):
    (first, batch), (second, _) = small_run(), small_run()
    for _ in range(2):
        first.step(batch, 0.2)
    save_checkpoint(tmp_path / "state", first, "run")
    with pytest.raises(InputError, match="other data or settings"):
        restore_checkpoint(tmp_path / "state", second, "another run")
    restore_checkpoint(tmp_path / "state", second, "run")
    for trainer in (first, second):
        torch.manual_seed(1)
        trainer.step(batch, 0.3)
    torch.testing.assert_close(first.averaged.state_dict(), second.averaged.state_dict())


def test_fine_tuning_keeps_known_labels_and_starts_new_ones():
    spec = load_spec("bare-bilevel")
    base = load_network(model_folder("bare-bilevel"), spec)
    tuned = fine_tunable("bare-bilevel", spec.model_copy(update={"labels": ("scratch", "spur")}))
    assert torch.equal(tuned.head.cv3[0][-1].weight[1], base.head.cv3[0][-1].weight[spec.labels.index("spur")])
    assert tuned.head.cv3[0][-1].bias[0] < -5
    torch.testing.assert_close(tuned.streams.state_dict(), base.streams.state_dict())


def test_validation_tells_a_trained_model_from_wrong_labels():
    spec = load_spec("assembled")
    network = load_network(model_folder("assembled"), spec)
    arrays = draw_arrays(plan(SIMULATED, "test", make_settings()).validation, spec, 24, np.random.default_rng(0))
    assert validate(network, spec.labels, arrays).map50 > 0.7
    arrays[-1] = np.roll(arrays[-1], 1, 0)
    assert validate(network, spec.labels, arrays).map50 < 0.2


def test_workers_fill_the_pool_and_a_dead_one_is_an_error():
    curriculum = plan(SIMULATED, "test", make_settings(window_px=256))
    with WindowPool(curriculum.training, curriculum.spec, CPU, 1, [0]) as pool:
        assert len(pool.draw(8)[0]) == 8
        assert pool.windows_made == 16
        pool._workers[0].kill()
        with pytest.raises(RuntimeError, match="has died"):
            pool.draw(64)


def test_presets_are_the_papers_and_options_lie_over_them():
    assert (set(PRESET_NAMES), set(VARIANT_NAMES)) == (set(PRESETS), set(VARIANTS))
    settings = make_settings("refdiffnet")
    assert (settings.epochs, settings.batch, settings.window_px, settings.seed) == (200, 8, 640, 42)
    assert [learning_rate(settings, share) for share in (3 / 200, 1)] == pytest.approx([1e-3, 1e-5], rel=0.01)
    settings = make_settings("cm-yolo", "dawf-only", "haar, signed", batch=2)
    assert (settings.optimizer, settings.learning_rate, settings.epochs, settings.batch) == ("sgd", 0.01, 400, 2)
    architecture = plan(SIMULATED, "test", settings).spec.architecture
    assert (architecture.casc, architecture.cues, architecture.difference) == (False, ("haar", "signed"), False)
