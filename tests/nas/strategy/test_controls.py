import pytest

from nas.strategy.controls import is_plain, plain_ladder, plain_rival, twin
from search_spaces.design import Design
from search_spaces.space_file import load_space

PICK = Design.of({"layer4": "C3k2_DIMB", "aux_head": True, "towers": "half", "imgsz": 128})


def flops(design):
    cheaper = 0.8 if design.choices["layer4"] == "C3k2_DIMB" else 1
    return cheaper * (design.choices["width"] * design.imgsz) ** 2


def plain(width, imgsz=128):
    return Design.of({"width": width, "imgsz": imgsz})


def test_the_rival_is_the_best_plain_design_at_no_more_flops(trial):
    scores = {plain(0.25): 0.9, plain(0.2): 0.6, plain(0.25, 64): 0.7, PICK: 0.8}
    trials = [trial(score, design=design) for design, score in scores.items()]
    assert plain_rival(PICK, trials, flops) == plain(0.25, 64)
    assert plain_rival(plain(0.25), trials, flops) is None


def test_a_far_cheaper_plain_design_is_no_fair_rival(trial):
    assert plain_rival(PICK, [trial(0.5, design=plain(0.1))], flops) == plain(28 / 128)


def test_a_rival_too_dear_at_any_width_takes_smaller_inputs():
    assert plain_rival(PICK.changed({"width": 0.0625}), [], flops) == plain(9 / 128, 96)


def test_the_twin_loses_only_the_papers_parts_and_matches_the_flops():
    found = twin(PICK, flops)
    assert found == Design.of({"towers": "half", "imgsz": 128, "width": 29 / 128})
    assert flops(found) == pytest.approx(flops(PICK), rel=0.03)
    assert twin(found, flops) is None


def test_the_ladder_holds_only_plain_designs_that_the_space_offers():
    steel = load_space("steel")
    assert [is_plain(design) for design in plain_ladder(steel.sized(192))] == [True] * 3
    assert plain_ladder(steel.pinned({"levels": "P4-P5"}).sized(192)) == []
