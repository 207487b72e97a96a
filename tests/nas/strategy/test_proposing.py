from statistics import mean

from nas.strategy.proposing import Proposer
from search_spaces.space_file import load_space


def seconds(design):
    return design.choices["width"] * design.imgsz


def test_a_small_space_is_tried_once_through(trial):
    proposer, trials = Proposer(load_space("odf").sized(64), 0), []
    while design := proposer.propose(trials, seconds):
        assert not proposer.exhausted(trials)
        trials.append(
            trial(0.5, design=design, state=("COMPLETE", "RUNNING", "FAIL")[len(trials) % 3])
        )
    assert len({each.design for each in trials}) == len(trials) == 8
    assert proposer.exhausted(trials)


def test_proposals_follow_the_seed():
    space = load_space("steel").sized(128)
    first, again, other = (Proposer(space, seed).propose([], seconds) for seed in (0, 0, 1))
    assert first == again != other


def test_designs_shrink_to_the_time_allowed():
    space = load_space("steel").sized(128)
    for seed in range(10):
        design = Proposer(space, seed).propose([], seconds, allowance=12)
        assert seconds(design) <= 12 and not space.outside(design)
    assert seconds(Proposer(space, 0).propose([], seconds, allowance=1, limit=7)) == 6
    assert Proposer(space, 0).propose([], seconds, allowance=1, limit=5) is None


def test_the_sampler_learns_what_scores_well(trial):
    proposer, trials = Proposer(load_space("steel").sized(64), 0), []
    for _ in range(40):
        design = proposer.propose(trials, seconds)
        good = design.choices["pooling"] == "ASSPPF"
        trials.append(trial(0.4 + 0.3 * good + len(trials) / 1e4, design=design))
    assert mean(each.map50 > 0.6 for each in trials[-20:]) > 0.5
