from statistics import mean

from nas.strategy.goal import Goal
from nas.strategy.proposing import Proposer
from search_spaces.space_file import load_space


def seconds(design):
    return design.choices["width"] * design.imgsz


def amounts(design):
    return {"flops": seconds(design) ** 2, "params": 1e6 * design.choices["width"]}


def proposer(space, seed=0, goal=None):
    return Proposer(space, goal or Goal(), seed, amounts, seconds)


def test_a_small_space_is_tried_once_through(trial):
    proposing, trials = proposer(load_space("odf").sized(64)), []
    while design := proposing.propose(trials):
        assert not proposing.exhausted(trials)
        state = ("COMPLETE", "RUNNING", "FAIL", "WAITING")[len(trials) % 4]
        trials.append(trial(0.5, design=design, state=state))
    assert len({each.design for each in trials}) == len(trials) == 8
    assert proposing.exhausted(trials)


def test_a_design_from_outside_the_space_hides_none_inside_it(trial):
    space = load_space("odf").sized(64)
    last, *others = set(space.designs())
    outsiders = [last.changed({"attention": False}), last.changed({"imgsz": 32})]
    assert proposer(space).propose([trial(0.5, design=d) for d in others + outsiders]) == last


def test_proposals_follow_the_seed():
    space = load_space("steel").sized(128)
    first, again, other = (proposer(space, seed).propose([]) for seed in (0, 0, 1))
    assert first == again != other


def test_proposals_keep_to_the_time_allowed_and_to_the_limits():
    space = load_space("steel").sized(128)
    for seed in range(5):
        assert seconds(proposer(space, seed).propose([], allowance=6)) == 6
        assert proposer(space, seed, Goal(max_params=1e5)).propose([]).choices["width"] < 0.1
    assert proposer(space).propose([], allowance=5) is None


def test_the_sampler_learns_what_scores_well_and_repeats_no_design(trial):
    proposing, trials = proposer(load_space("steel").sized(64)), []
    for _ in range(30):
        design = proposing.propose(trials)
        good = design.choices["pooling"] == "ASSPPF"
        score = 0.3 + 0.2 * good + 0.3 * design.choices["width"]
        trials.append(trial(score, *amounts(design).values(), design=design))
    assert mean(each.design.choices["pooling"] == "ASSPPF" for each in trials[-10:]) > 0.7
    assert len({each.design for each in trials}) == 30
