"""`--cost` and the `--max-…` options, with a stand-in for Ray and for training."""

import csv
import json
import re

import optuna
import pytest

from nas.export import export
from nas.gauge import Gauge
from nas.report import report
from nas.store.folders import RunFolder
from nas.store.ledger import read_run
from nas.strategy.extremes import cheapest
from search_spaces.blueprint import Blueprint
from search_spaces.cost import cost_of
from search_spaces.errors import UserError
from search_spaces.space_file import load_space

SIZES = """
choices:
  layer4: [C3k2, OD_WT_Fuse]
  pooling: [SPPF, IDWFSPPF]
  width: [0.0625, 0.125, 0.25]
references:
  plain: {}
"""


@pytest.fixture
def sizes(tmp_path):
    (tmp_path / "sizes.yaml").write_text(SIZES)
    return tmp_path / "sizes.yaml"


@pytest.fixture
def stopwatch(monkeypatch):
    """Here the wavelet block is slow, which no estimate from FLOPs would foresee."""

    def milliseconds(blueprint, _):
        timed.append(blueprint.design)
        return 8 * blueprint.design.choices["width"] + 3 * ("OD_WT_Fuse" in blueprint.design.blocks)

    timed = []
    monkeypatch.setattr("nas.gauge.untrained_milliseconds", milliseconds)
    monkeypatch.setattr("nas.machine.describe", lambda _: "Abacus 9")
    return timed


def wider_is_better(trial):
    return 0.3 + 2 * trial.design.choices["width"] + 0.1 * (trial.design.blocks != {"C3k2", "SPPF"})


def test_only_references_are_trained_over_a_limit_and_none_is_picked(search_with, sizes, capsys):
    result = search_with(wider_is_better, space=sizes, trials=20, max_params=1e6, seeds=2)
    assert {trial.name for trial in search_with.trained if trial.params > 1e6} == {"plain"}
    assert len(result.trials) == 9 and result.picks["best"].params <= 1e6
    shown = capsys.readouterr().out
    assert "No other design was found within the limits" in shown
    assert re.search(r"plain .*over limit", shown)
    with (result.folder / "trials.csv").open(newline="") as file:
        assert [row["over_limits"] for row in csv.DictReader(file)] == ["params"] + [""] * 8
    assert "--pick plain" not in shown and "Plain YOLO11 is better" not in shown


def test_the_measured_latency_decides_the_limit_and_is_the_objective(
    search_with, sizes, stopwatch, capsys
):
    result = search_with(wider_is_better, space=sizes, trials=9, cost="Latency", max_latency=1.5)
    assert sorted(trial.latency for trial in search_with.trained) == [0.5, 0.5, 1, 1, 2]
    assert len(stopwatch) == len(set(stopwatch))
    study = optuna.load_study(study_name="search", storage=f"sqlite:///{result.folder}/study.db")
    assert study.metric_names == ["mAP@0.5", "Latency (ms)"]
    assert [each.values for each in study.trials] == [[t.map50, t.latency] for t in result.trials]
    assert {each.number for each in study.best_trials} == {each.number for each in result.front}
    summary = json.loads((result.folder / "summary.json").read_text())
    assert (summary["latency_processor"], summary["limits"]) == ("Abacus 9", {"latency": 1.5})
    assert "on one thread of Abacus 9" in capsys.readouterr().out
    assert "Milliseconds on one thread of Abacus 9" in report(result.folder).read_text()


def test_a_run_keeps_its_goal_and_its_processor(search_with, sizes, stopwatch, monkeypatch):
    first = search_with(space=sizes, trials=2, cost="latency,params", max_params=1e6, seeds=1)
    more = search_with(space=sizes, trials=4)
    assert all(each.latency and each.params <= 1e6 for each in more.trials[1:])
    assert len(stopwatch) == len(set(stopwatch))
    assert all(each.latency for each in read_run(RunFolder(first.folder)).repeats)
    with pytest.raises(UserError, match=r"--cost was latency,params, .*--max-gflops was off"):
        search_with(space=sizes, cost="flops", max_gflops=1)
    monkeypatch.setattr("nas.machine.describe", lambda _: "Abacus 10")
    with pytest.raises(UserError, match="latency was Abacus 9, and is now Abacus 10"):
        search_with(space=sizes)


def test_limits_that_nothing_meets_name_the_least_cost(search_with, sizes, stopwatch, tmp_path):
    everything = search_with(space=sizes, trials=12, out=tmp_path / "all").trials
    least = min(each.gflops for each in everything), min(each.params for each in everything)
    with pytest.raises(UserError, match=f"GFLOPs and {least[1]:,} parameters") as error:
        search_with(space=sizes, max_gflops=1e-6, max_params=1.5)
    assert least[0] <= float(re.search(r"is (\S+) GFLOPs", str(error.value))[1]) < 1.01 * least[0]
    with pytest.raises(UserError, match=r"0\.5 ms on one thread of Abacus 9"):
        search_with(space=sizes, max_latency=0.1)
    assert not (tmp_path / "run").exists()
    result = search_with(space=sizes, trials=5, max_params=least[1])
    assert [each.params for each in result.trials[1:]] == [least[1]]


def test_the_cheapest_design_is_the_least_of_all_that_a_space_has(tmp_path):
    (tmp_path / "space.yaml").write_text(
        "choices:\n  layer2: [C3k2_DIMB, C3k2]\n  layer8: [C3k2, OD_WT_Fuse]\n"
        "  towers: [stock, half]\n  levels: [P3-P5, P4-P5]\n  width: 0.0625\n"
    )
    space = load_space(str(tmp_path / "space.yaml")).sized(32)
    for name in ("flops", "params"):

        def cost(design, name=name):
            return getattr(cost_of(Blueprint(design, ("pit",), (32, 32))), name)

        assert cost(cheapest(space, cost)) == min(map(cost, space.designs()))


def test_a_control_over_a_limit_is_left_out_and_named(search_with, sizes, monkeypatch, capsys):
    def plain_is_dear(self, design):
        return {"flops": 1, "params": 9e9 if design.blocks == {"C3k2", "SPPF"} else 1}

    monkeypatch.setattr(Gauge, "amounts", plain_is_dear)
    search_with(
        lambda t: 0.2 if t.references else 0.8, space=sizes, trials=4, max_params=1e9, seeds=2
    )
    plain = {t.name for t in search_with.trained if t.design.blocks == {"C3k2", "SPPF"}}
    assert plain == {"plain"}
    assert "Not trained, as over the limits: best's" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cost": "flops,latancy"}, "--cost: unknown cost 'latancy'. Did you mean 'latency'"),
        ({"max_gflops": 0}, "--max-gflops 0: expected a number above 0"),
        ({"max_latency": float("nan")}, "--max-latency nan"),
        ({"space": "odf", "max_params": 1e6}, "Leave out --max-params, or pass --no-grid"),
    ],
)
def test_a_bad_goal_is_refused(search_with, settings, message):
    with pytest.raises(UserError, match=message):
        search_with(**settings)


def test_a_start_over_a_limit_is_refused(search_with, tmp_path):
    start = export("yolo11s", tmp_path / "start.yaml")
    with pytest.raises(UserError, match=r"--start: .* 9,4[\d,]+ parameters, which is over"):
        search_with(start=[start], max_params=1e6)


def test_slow_references_over_a_limit_leave_time_for_a_pick(search_with, sizes):
    result = search_with(space=sizes, seconds=300, max_params=1e6, time="10m", seeds=3)
    assert result.picks["best"].params <= 1e6
