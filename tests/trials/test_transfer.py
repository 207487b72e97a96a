import pytest
import torch
from ultralytics.nn.modules import Attention

from search_spaces.blueprint import Blueprint
from search_spaces.choices import STAGES
from search_spaces.design import Design
from search_spaces.errors import UserError
from trials.checkpoints import Checkpoint
from trials.exporting import write_checkpoint
from trials.starts import StartingWeights, nearest
from trials.transfer import convert, load_into
from trials.weights import save_for_inference, save_tensors

IMAGES = torch.rand(2, 3, 64, 64, generator=torch.Generator().manual_seed(0))


@pytest.fixture
def started(tmp_path):
    """The checkpoint's model, a design's model loaded from it, and the share."""

    def start(path, classes=("cat", "dog"), **choices):
        checkpoint = Checkpoint.read(path, "--weights")
        kept, tensors = convert(checkpoint)
        save_tensors(tensors, tmp_path / "start")
        blueprint = Blueprint(Design.of({"imgsz": 64, **choices}), classes, (64, 64))
        torch.manual_seed(0)
        model = blueprint.build()
        share = load_into(model, blueprint, StartingWeights(kept, tmp_path / "start"))
        return checkpoint.model, model.eval(), share

    return start


def outputs(model, images=IMAGES):
    with torch.no_grad():
        return model(images)[0]


@pytest.mark.parametrize(
    "choices",
    [{}, dict.fromkeys(STAGES, "C3k2_ODConv"), {"pooling": "ASSPPF"}, {"aux_head": True}],
    ids=["stock", "odconv", "assppf", "aux"],
)
def test_a_design_that_can_equal_the_checkpoint_starts_so(started, stock_checkpoint, choices):
    theirs, ours, share = started(stock_checkpoint(), **choices)
    assert not torch.allclose(*outputs(theirs), atol=0.1), "the output ignores the image"
    torch.testing.assert_close(outputs(ours), outputs(theirs), atol=0.02, rtol=1e-3)
    assert share > 0.94 and (share > 0.999) == (choices in ({}, {"aux_head": True}))


@pytest.mark.parametrize(
    ("layer", "choices"),
    [(4, {"layer4": "OD_WT_Fuse"}), (4, {"layer4": "C3k2_DIMB"}), (9, {"pooling": "IDWFSPPF"})],
)
def test_any_other_block_starts_near_the_one_it_replaces(started, stock_checkpoint, layer, choices):
    theirs, ours, share = started(stock_checkpoint(), **choices)
    x = torch.randn(4, theirs.model[layer].cv1.conv.in_channels, 8, 8)
    with torch.no_grad():
        both = torch.stack([each.model[layer].train()(x).flatten() for each in (theirs, ours)])
    assert both.corrcoef()[0, 1] > 0.6
    assert 0.9 < share < 1
    for index in set(range(24)) - {layer}:
        torch.testing.assert_close(ours.model[index].state_dict(), theirs.model[index].state_dict())


def test_a_narrower_design_takes_a_slice_of_each_part(started, stock_checkpoint):
    theirs, ours, share = started(stock_checkpoint(), width=0.125)
    assert share > 0.999
    assert torch.equal(ours.model[1].conv.weight, theirs.model[1].conv.weight[::2, ::2])
    narrow, wide = (
        next(m for m in each.modules() if isinstance(m, Attention)) for each in (ours, theirs)
    )
    values = [m.qkv.bn.bias.view(m.num_heads, -1)[:, 2 * m.key_dim :] for m in (narrow, wide)]
    assert torch.equal(values[0].flatten(), values[1].flatten()[::2])


def test_a_join_of_unevenly_narrowed_layers_keeps_its_seam(started, stock_checkpoint):
    theirs, ours, _ = started(stock_checkpoint(), width=17 / 128)
    seam = ours.model[10].cv2.conv.out_channels
    assert (seam, ours.model[6].cv2.conv.out_channels) == (136, 72)
    first_filters = [each.model[13].cv1.conv.weight[0] for each in (ours, theirs)]
    assert first_filters[0][seam] == first_filters[1][256]


def test_a_wider_design_has_the_checkpoint_inside_it(started, stock_checkpoint):
    theirs, ours, share = started(stock_checkpoint(), width=0.5)
    assert 0.25 < share < 0.3
    with torch.no_grad():
        torch.testing.assert_close(ours.model[:5](IMAGES)[:, ::2], theirs.model[:5](IMAGES))


@pytest.mark.parametrize(("levels", "ours_at", "tower"), [("P4-P5", 16, 1), ("P2-P5", 28, 3)])
def test_layers_are_found_under_other_numbers(started, stock_checkpoint, levels, ours_at, tower):
    theirs, ours, _ = started(stock_checkpoint(), levels=levels)
    torch.testing.assert_close(ours.model[ours_at].state_dict(), theirs.model[22].state_dict())
    torch.testing.assert_close(
        ours.model[-1].cv2[tower].state_dict(), theirs.model[-1].cv2[2].state_dict()
    )


def test_classes_are_matched_by_name(started, stock_checkpoint):
    theirs, ours, _ = started(stock_checkpoint(), classes=("pit", "DOG"))
    torch.testing.assert_close(outputs(ours)[:, 5], outputs(theirs)[:, 5])
    assert not torch.allclose(outputs(ours)[:, 4], outputs(theirs)[:, 4])


@pytest.mark.parametrize("channels", [1, 3])
def test_grey_input_meets_the_sum_of_the_stems_channels(started, stock_checkpoint, channels):
    theirs, ours, _ = started(stock_checkpoint(channels=channels))
    grey, summed = IMAGES[:, :1], theirs.model[0].conv.weight.sum(1, keepdim=True)
    expected = torch.conv2d(grey, summed, stride=2, padding=1)
    torch.testing.assert_close(ours.model[0].conv(grey.expand(-1, 3, -1, -1)), expected)


def test_a_checkpoint_of_ours_is_loaded_whole(started, stock_checkpoint, tmp_path):
    choices = {"layer4": "OD_WT_Fuse", "layer6": "C3k2_ODConv", "levels": "P4-P5", "width": 0.125}
    _, first, _ = started(stock_checkpoint(), **choices)
    save_for_inference(first, tmp_path / "weights")
    blueprint = Blueprint(Design.of({"imgsz": 64, **choices}), ("cat", "dog"), (64, 64))
    write_checkpoint(blueprint, tmp_path / "weights", tmp_path / "ours.pt")
    _, second, _ = started(tmp_path / "ours.pt", **choices)
    torch.testing.assert_close(second.state_dict(), first.state_dict())


def test_each_design_takes_the_nearest_width(stock_checkpoint):
    paths = stock_checkpoint(), stock_checkpoint("yolo11s.yaml")
    starts = [convert(Checkpoint.read(path, "--weights"))[0] for path in paths]
    widths = [nearest(starts, Design.of({"width": w})).width for w in (0.125, 0.25, 0.375, 1)]
    assert widths == [0.25, 0.25, 0.5, 0.5]


@pytest.mark.parametrize("yaml", ["yolov8n.yaml", "yolo26n.yaml"])
def test_other_architectures_are_refused(stock_checkpoint, yaml):
    with pytest.raises(UserError, match="neither a YOLO11 nor a model of ours"):
        convert(Checkpoint.read(stock_checkpoint(yaml), "--weights"))


def test_what_starts_at_random_in_a_replaced_block_is_not_counted(started, stock_checkpoint):
    choices = dict.fromkeys(STAGES, "C3k2_ODConv")
    assert 0.2 < started(stock_checkpoint(), width=0.5, **choices)[2] < 0.3
