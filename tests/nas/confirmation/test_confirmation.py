"""Whole confirmed searches, with a stand-in for Ray and for training."""

import csv
import json
import re
import signal
from collections import defaultdict
from dataclasses import replace

import pytest

from nas.confirmation.choosing import search_lineup
from nas.confirmation.intervals import Comparison, Interval
from nas.confirmation.verdict import verdict
from nas.report import report
from nas.sources import open_source
from nas.store.folders import RunFolder
from nas.store.ledger import read_run
from nas.strategy.controls import is_plain
from nas.strategy.planning import Confirming
from search_spaces.errors import UserError
from trials.scoring import score


def pooling_helps(trial):
    return 0.98 if trial.design.choices["pooling"] == "ASSPPF" else 0.1


def seeds_by_name(trials):
    seeds = defaultdict(list)
    for trial in trials:
        seeds[trial.name].append(trial.seed)
    return seeds


def summary(result):
    return json.loads((result.folder / "summary.json").read_text())


def test_picks_get_fresh_seeds_and_a_references_search_trial_counts(search_with):
    result = search_with(pooling_helps, trials=8, seeds=3)
    repeats = seeds_by_name(t for t in search_with.trained if t.stage == "confirmation")
    assert repeats[result.picks["best"].name] == [1, 2, 3]
    assert repeats["plain"] == repeats["paper"] == [1, 2]
    assert len(result.trials) == 8  # Repeats stay out of the search's study.
    assert f"search-{result.picks['best'].number}" not in search_with.tested
    assert "search-0" in search_with.tested


def test_a_real_gain_is_named_and_credited_to_the_blocks(search_with):
    result = search_with(pooling_helps, trials=8, seeds=3)
    assert f"{result.picks['best'].name} (best) is better than plain" in result.verdict[0]
    assert "could show a difference of" in result.verdict[0]
    assert "The papers' blocks help" in result.verdict[1]
    assert [each["main"] for each in summary(result)["comparisons"]].count(True) == 1


def test_plain_yolo_is_the_headline_when_the_best_was_only_lucky(search_with):
    result = search_with(lambda t: 0.95 if t.key == "search-4" else 0.5, trials=8, seeds=3)
    assert result.picks["best"].number == 4
    assert result.verdict[0].startswith("Plain YOLO11 is as good as anything found")
    assert result.verdict[1].startswith("No difference is shown between")


def test_one_seed_names_no_winner(search_with):
    result = search_with(pooling_helps, trials=8, seeds=1)
    assert {each["verdict"] for each in summary(result)["comparisons"]} == {"no difference shown"}
    assert "one seed" in result.verdict[0]


def test_longer_final_epochs_retrain_the_references_on_every_seed(search_with):
    search_with(pooling_helps, trials=3, seeds=2, final_epochs=4)
    repeats = [t for t in search_with.trained if t.stage == "confirmation"]
    assert {trial.epochs for trial in repeats} == {4}
    assert all(len(seeds) == 2 for seeds in seeds_by_name(repeats).values())
    assert all(key.startswith("confirmation") for key in search_with.tested)


def test_the_test_split_stays_unseen_until_asked_for_and_each_look_is_counted(search_with):
    unseen = search_with(pooling_helps, trials=8, seeds=2, no_test=True)
    assert search_with.tested == []
    assert {each["map50_test"] for each in summary(unseen)["designs"]} == {None}
    assert "The test split was not scored" in (unseen.folder / "report.html").read_text("utf-8")
    trained = len(search_with.trained)
    for _ in range(2):
        assert summary(search_with(pooling_helps, trials=8, seeds=2))["test_scorings"] == 1
    assert len(search_with.trained) == trained
    again = search_with(pooling_helps, trials=8, seeds=3)
    assert "scored its test split 2 times" in (again.folder / "report.html").read_text("utf-8")


def test_a_small_budget_confirms_the_main_pair_and_says_so(search_with, capsys):
    result = search_with(pooling_helps, seconds=100, trials=8, seeds=3, time="12m")
    confirmed = [each for each in summary(result)["designs"] if each["confirmed"]]
    assert sorted(each["roles"][0] for each in confirmed) == ["baseline", "best"]
    assert "The time was too short to confirm" in capsys.readouterr().out


def test_an_interrupted_confirmation_resumes_with_the_same_picks(search_with, tmp_path):
    def interrupted(trial):
        if trial.key == "confirmation-1":
            signal.raise_signal(signal.SIGINT)
        return pooling_helps(trial)

    with pytest.raises(KeyboardInterrupt):
        search_with(interrupted, trials=4, seeds=2)
    assert search_with.tested == []
    assert "confirmation has not ended" in report(tmp_path / "run").read_text("utf-8")
    assert len(search_with(pooling_helps, seeds=2).trials) == 4
    assert len({trial.training for trial in search_with.trained}) == len(search_with.trained)


def test_a_confirmation_stands_until_the_search_finds_other_picks(search_with, capsys):
    first = search_with(lambda trial: 0.9 if trial.name == "paper" else 0.3, trials=3, seeds=2)
    assert search_with(lambda trial: 0.1, trials=4).verdict == first.verdict
    assert summary(search_with(lambda trial: 1.0, trials=5))["comparisons"] == []
    assert "An earlier confirmation was of other picks" in capsys.readouterr().out


def test_a_clear_win_is_the_headline_even_if_lean_only_matches_its_rival(search_with):
    def only_one_is_good(trial):
        return 0.05 if is_plain(trial.design) else 0.99

    result = search_with(only_one_is_good, space="steel", references="yolo11n", trials=2, seeds=3)
    outcome = read_run(RunFolder(result.folder)).outcome
    lean = replace(
        outcome.designs["yolo11n"],
        contender=replace(
            outcome.designs["yolo11n"].contender, name="other", roles=("lean's plain rival",)
        ),
    )
    unmet = Comparison("other", "yolo11n", False, Interval(0, -0.1, 0.1), "no difference shown")
    widened = replace(
        outcome,
        designs=outcome.designs | {"other": lean},
        comparisons=(*outcome.comparisons, unmet),
    )
    assert "(best) is better than yolo11n" in verdict(widened)[0]


def test_a_lucky_plain_pick_that_is_beaten_is_not_called_as_good(search_with, capsys):
    def lucky(trial):
        return 1.0 if trial.key == "search-0" else 0.85 if trial.name == "paper" else 0.05

    result = search_with(lucky, trials=2, seeds=4)
    assert (
        result.verdict[0] == "Another design is better than the search's pick: paper beats plain."
    )
    assert "--pick paper" in capsys.readouterr().out


def test_lean_comes_with_the_most_that_it_may_lose(search_with):
    def with_wide_error(detections):
        return replace(score(detections), standard_error=0.9)

    search_with.score = with_wide_error
    result = search_with(pooling_helps, trials=8, seeds=3)
    best, lean = (result.picks[pick].name for pick in ("best", "lean"))
    gap = read_run(RunFolder(result.folder)).outcome.between(best, lean).difference
    assert 0 < gap.value < gap.high
    assert f"may plausibly lose up to {100 * gap.high:.1f} points" in result.verdict[-2]


def test_a_grid_picks_by_the_mean_of_its_seeds(search_with, tmp_path):
    def lucky(trial):
        return 1.0 if trial.key == "search-0" else 0.8 if trial.name == "paper" else 0.1

    result = search_with(lucky, grid=True, seeds=3)
    assert result.picks["best"].name == open_source(result.folder, None).name == "paper"


@pytest.mark.parametrize(
    ("skill", "expected"),
    [
        (lambda trial: 0, "No design has learnt"),
        (lambda trial: "NaN" if trial.name == "plain" else 0.5, "is missing"),
        (
            lambda t: "NaN" if t.seed and not t.references else 0.3 + 0.6 * (not t.references),
            "is missing",
        ),
    ],
)
def test_a_confirmation_without_a_comparison_says_why(search_with, skill, expected):
    assert expected in " ".join(search_with(skill, trials=3, seeds=2).verdict)


def test_the_plan_says_when_the_confirmation_cannot_fit(search_with, capsys):
    search_with(seeds=3, final_epochs=50_000, time="8m", dry_run=True)
    assert "Confirm  probably nothing" in capsys.readouterr().out


def test_a_plan_counts_only_the_trainings_that_are_missing(search_with, capsys, monkeypatch):
    search_with(pooling_helps, trials=8, seeds=2)
    monkeypatch.setattr("nas.workload.Workload.seconds", lambda *_: 36_000)

    def hours(seeds):
        capsys.readouterr()
        search_with(trials=8, seeds=seeds, workers=1, dry_run=True)
        return int(re.search(r"Duration about (?:(\d+)h)?", capsys.readouterr().out)[1] or 0)

    search_with(trials=8, seeds=3, time="1h", dry_run=True)
    assert "on 2 seeds of" in capsys.readouterr().out.split("Plan, resumed")[1]
    assert hours(2) == 0
    assert hours(3) == 10 * len({t.name for t in search_with.trained if t.stage == "confirmation"})


def test_the_plan_promises_no_seed_that_is_not_trained(search_with, capsys, monkeypatch):
    search_with(pooling_helps, trials=8)
    monkeypatch.setattr("nas.workload.Workload.seconds", lambda *_: 36_000)
    # Five trainings would fit, but without a margin.
    search_with(pooling_helps, trials=8, seeds=3, time="51h")
    printed = capsys.readouterr().out.split("Plan, resumed")[1]
    assert "on 2 seeds of" in printed and "The time allowed 2 seeds of 3." in printed


def test_a_run_without_its_weights_still_gets_its_tables_and_report(search_with, capsys):
    first = search_with(pooling_helps, trials=8, seeds=2)
    before = summary(first)
    for path in [*first.folder.glob("artifacts/*.safetensors"), first.folder / "summary.json"]:
        path.unlink()
    again = search_with(pooling_helps, trials=8, seeds=2)
    assert summary(again) == before
    assert "weights are gone" in capsys.readouterr().out
    page = (again.folder / "report.html").read_text("utf-8")
    assert "weights are gone" in page and "the model in best.pt" not in page


@pytest.mark.parametrize("lost", ["confirmation-0.safetensors", "confirmation-0-val.npz"])
def test_a_confirmation_that_could_not_be_concluded_trains_nothing(search_with, lost):
    folder = search_with(pooling_helps, trials=8, seeds=2, no_test=True).folder
    (folder / "artifacts" / lost).unlink()
    trained = len(search_with.trained)
    with pytest.raises(UserError, match=f"misses 1 file .* such as {lost}"):
        search_with(pooling_helps, trials=8, seeds=3)
    assert len(search_with.trained) == trained
    assert summary(search_with(pooling_helps, trials=8, seeds=2, final_epochs=2))["test_scorings"]


def test_a_failed_seed_is_left_out_and_mentioned(search_with, capsys):
    search_with(lambda t: "NaN" if t.key == "confirmation-0" else 0.5, trials=3, seeds=3)
    assert "1 training failed or ran out of time" in capsys.readouterr().out


def test_the_exported_weights_are_the_best_seeds_on_validation_data(search_with):
    shares = {"search-2": 0.7, "confirmation-1": 1.0}
    result = search_with(lambda trial: shares.get(trial.key, 0.2), trials=3, seeds=2)
    assert open_source(result.folder, "best").weights.stem == "confirmation-1"


def test_the_default_on_the_sample_confirms_best_and_the_baseline_on_one_seed(search_with):
    run = read_run(RunFolder(search_with(pooling_helps, trials=8).folder))
    brief = Confirming(seeds=1, brief=True)
    lineup = search_lineup(run.record.space.sized(64), run.trials, brief, flops=None, allowed=bool)
    assert [(each.roles[0], each.seeds) for each in lineup.contenders] == [
        ("best", (1,)),
        ("baseline", (0,)),
    ]


def test_a_papers_space_is_a_grid_and_gives_its_table(search_with):
    result = search_with(pooling_helps, space="odf", seeds=None, fix=["width=0.125"])
    assert list(seeds_by_name(search_with.trained).values()) == [[0, 1, 2]] * 8
    with (result.folder / "ablation.csv").open(encoding="utf-8") as file:
        table = list(csv.DictReader(file))
    ticks = ["C3k2_ODConv at 8, 22", "OD_WT_Fuse at 13, 16, 19", "ASSPPF"]
    assert list(table[0])[2:5] == ticks
    assert ["".join(row[tick] for tick in ticks) for row in table] == [
        *("000", "100", "010", "001", "110", "101", "011", "111")
    ]
    assert (table[0]["design"], table[0]["gain"], table[-1]["design"]) == ("yolo11n", "", "odf")
    for row in table[1:]:
        assert (row["verdict"] == "better") == (row["ASSPPF"] == "1")
        assert float(row["gain"]) == pytest.approx(float(row["map50"]) - float(table[0]["map50"]))
        assert float(row["map50_sd"]) >= 0 and row["latency_ms"] == "1.5"
    effects = json.loads((result.folder / "summary.json").read_text())["effects"]
    for tick in ticks:
        gain = sum(float(row["map50"]) * (1 if row[tick] == "1" else -1) for row in table) / 4
        assert effects[tick]["value"] == pytest.approx(gain)
        assert (effects[tick]["low"] > 0) == (tick == "ASSPPF")
    assert result.verdict[0].startswith("odf is better than yolo11n")
    assert is_plain(result.trials[0].design)


def test_users_names_stay_text_in_latex(search_with, space_file, tmp_path):
    space = tmp_path / "mine.yaml"
    space.write_text(space_file.read_text().replace("paper:", "my_paper:"))
    run = read_run(RunFolder(search_with(space=space, grid=True, seeds=2).folder))
    latex = run.ablation.latex("50% \\input{x} & $y_1")
    assert r"50\% \textbackslash{}input\{x\} \& \$y\_1" in latex and r"my\_paper" in latex
    rows = [line for line in latex.splitlines() if line.endswith(r"\\")]
    assert len(rows) == 9 and {row.count(" & ") for row in rows} == {11}
    assert latex.isascii()
