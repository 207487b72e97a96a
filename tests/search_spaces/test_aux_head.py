import pytest
import torch
from ultralytics.utils.loss import v8DetectionLoss

from search_spaces.cost import cost_of
from search_spaces.criterion import DesignLoss


def literal_loss(model, predictions, guide, labels, top_k):
    """The stock loss of `predictions`, under the assignment that `guide` gets on its own."""
    stock = v8DetectionLoss(model, tal_topk=top_k)
    assignments = []
    stock.assigner.register_forward_hook(lambda _, __, output: assignments.append(output))
    stock(guide, labels)
    stock.assigner = lambda *_: assignments[0]
    return stock(predictions, labels)[0]


@pytest.mark.parametrize("weight", [0.05, 1.0])
def test_the_loss_is_main_plus_lambda_times_aux(weight, plan, labels, as_if_trained):
    x = torch.rand(2, 3, 128, 128, dtype=torch.float64)
    model = plan((128, 128), aux_head=True, aux_weight=weight).build().double()
    predictions = as_if_trained(model, x).train()(x)

    actual, parts = model.loss(labels, predictions)

    main = literal_loss(model, predictions, predictions, labels, 10)
    aux = literal_loss(model, predictions["aux"], predictions, labels, 13)
    torch.testing.assert_close(actual, main + weight * aux)
    torch.testing.assert_close(2 * torch.stack(list(parts.values())), actual.detach())
    weights = [parameter for parameter in model.parameters() if parameter.requires_grad]
    gradients = [
        torch.autograd.grad(loss.sum(), weights, retain_graph=True)
        for loss in (actual, main + weight * aux)
    ]
    torch.testing.assert_close(*gradients)
    # The comparison can tell the paper's assignment from its neighbours.
    for guide, top_k in ((predictions["aux"], 13), (predictions, 10)):
        assert not torch.allclose(
            aux, literal_loss(model, predictions["aux"], guide, labels, top_k)
        )


def test_without_the_head_the_loss_is_the_stock_one(plan, labels):
    model = plan().build()
    predictions = model(torch.rand(2, 3, 64, 64))
    expected = v8DetectionLoss(model)(predictions, labels)
    torch.testing.assert_close(DesignLoss(model)(predictions, labels), expected)


def test_the_head_reads_the_top_down_path(plan):
    assert plan(aux_head=True).config()["head"][-1][0] == [16, 19, 22, 16, 13, 10]


@pytest.mark.parametrize(("width", "added"), [(0.25, 431_826), (0.5, 821_714)])
def test_the_head_adds_parameters_to_training_alone(width, added, plan):
    without, with_head = plan(width=width), plan(width=width, aux_head=True)
    counts = [sum(p.numel() for p in each.build().parameters()) for each in (without, with_head)]
    assert counts[1] - counts[0] == added
    assert with_head.for_inference() == without


@pytest.mark.parametrize("towers", ["stock", "half"])
def test_removing_the_head_keeps_the_outputs(towers, plan, as_if_trained):
    blueprint, x = plan(aux_head=True, towers=towers), torch.rand(2, 3, 64, 64)
    model, bare = as_if_trained(blueprint.build(), x), blueprint.for_inference().build().eval()
    bare.load_state_dict({k: v for k, v in model.state_dict().items() if ".aux_" not in k})
    torch.testing.assert_close(bare(x)[0], model(x)[0])
    fused = model.fuse(verbose=False)
    assert sum(parameter.numel() for parameter in fused.parameters()) == cost_of(blueprint).params


@pytest.mark.parametrize("levels", ["P3-P5", "P4-P5"])
def test_the_smallest_input_has_a_finite_loss(levels, plan, labels):
    model = plan((32, 32), levels=levels, aux_head=True).build()
    assert model.loss(labels, model(torch.rand(2, 3, 32, 32)))[0].isfinite().all()
