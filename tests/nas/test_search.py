"""Real searches, on Ray."""

import csv
import json
import os
import re
import signal
import time

import optuna
import psutil
import pytest

from nas.search import search
from nas.store.folders import RunFolder
from nas.store.ledger import read_run
from search_spaces.blueprint import Blueprint


def rows(run):
    with (run / "trials.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def states(run):
    return [trial.state for trial in read_run(RunFolder(run)).trials]


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result


def busy_workers(command):
    children = psutil.Process(command.pid).children(recursive=True)
    return [each for each in children if "Trainable.train" in " ".join(command_line(each))]


def command_line(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


def test_a_run_folder_holds_the_promised_files(finished):
    files = {"study.db", "run.json", "trials.csv", "summary.json", "report.html"}
    assert files | {"best.yaml", "best.pt", "best.onnx", "thresholds.json"} <= {
        each.name for each in finished.path.iterdir()
    }
    table = rows(finished.path)
    columns = "trial design reference state epochs map50 gflops params seconds on_front"
    assert list(table[0])[:10] == columns.split()
    assert [row["reference"] for row in table] == ["plain", "paper", ""]
    assert {(row["state"], row["epochs"]) for row in table} == {("COMPLETE", "25")}
    best = max(table, key=lambda row: float(row["map50"]))
    assert float(best["map50"]) > 0.05
    assert Blueprint.read(finished.path / "best.yaml").design.id == best["design"]
    summary = json.loads((finished.path / "summary.json").read_text())
    paper = next(design for design in summary["designs"] if design["name"] == "paper")
    for split in ("val", "test"):
        low, high = paper[f"map50_{split}_interval"]
        assert low < paper[f"map50_{split}"] < high
    assert (paper["seeds"], summary["test_scorings"]) == (2, 1)


def test_the_study_opens_in_optuna_and_agrees_with_the_table(copied):
    study = optuna.load_study(study_name="search", storage=f"sqlite:///{copied}/study.db")
    table = rows(copied)
    assert study.metric_names == ["mAP@0.5", "GFLOPs", "Parameters"]
    assert [trial.values for trial in study.trials] == [
        [float(row[name]) for name in ("map50", "gflops", "params")] for row in table
    ]
    on_front = {int(row["trial"]) for row in table if row["on_front"] == "True"}
    assert {trial.number for trial in study.best_trials} == on_front


def test_the_user_sees_a_plan_progress_and_a_table_but_no_logs(finished):
    steps = ["Plan", "Duration +about", r"trial \d \w+: mAP", "front: ", "The front and the ref"]
    assert re.search(
        ".*".join([*steps, "paper", "Confirmation", "python -m nas.train"]), finished.output, re.S
    )
    assert finished.errors == ""
    assert not re.search(r"\b(ray|tune|ultralytics|optuna|warning)\b|\x1b", finished.output, re.I)


@pytest.mark.skipif(os.name != "posix", reason="sends a signal to a process group")
def test_ctrl_c_keeps_finished_trials_and_the_same_command_resumes(
    finished, copied, start_command, run_command
):
    before, arguments = rows(copied), finished.arguments(out=copied, trials=4)
    running = start_command("nas.search", *arguments)
    wait_for(lambda: busy_workers(running))
    children = psutil.Process(running.pid).children(recursive=True)
    os.killpg(running.pid, signal.SIGINT)  # As a terminal sends it.
    output = running.communicate(timeout=300)[0]
    assert running.returncode == 130 and "Interrupted" in output and "Traceback" not in output
    assert states(copied) == ["COMPLETE"] * 3 + ["WAITING"]
    assert psutil.wait_procs(children, timeout=30)[1] == []

    assert run_command("nas.search", *arguments).returncode == 0
    assert states(copied) == ["COMPLETE"] * 4
    assert [row["seconds"] for row in rows(copied)[:3]] == [row["seconds"] for row in before]


@pytest.mark.parametrize("command", ["search", "train", "export", "report", "dashboard", "data"])
def test_help_needs_no_heavy_import(run_command, command):
    ended = run_command("nas", command, "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert ended.returncode == 0 and "Usage" in ended.stdout
    assert not re.search(r"\| +(torch|ray|optuna|ultralytics)$", ended.stderr, re.M)


def test_tune_stops_a_hopeless_trial_which_is_pruned_and_off_the_front(
    plates, space_file, tmp_path, monkeypatch, capsys
):
    def should_stop(trial, curve, trials):
        return trial.number == 2

    monkeypatch.setattr("nas.strategy.planning._WORTH_STOPPING", (1, 1))
    monkeypatch.setattr("nas.agendas.search.should_stop", should_stop)
    monkeypatch.setattr("nas.agendas.search.is_plain", lambda _: False)
    monkeypatch.setattr("nas.searching.available_cores", lambda: 1)  # A second thread would spin.
    settings = {"space": space_file, "data": plates, "out": tmp_path, "workers": 1, "seeds": 0}
    found = search(**settings, trials=4, epochs=6, fix=["width=0.0625"], cost="latency")
    assert states(tmp_path) == ["COMPLETE", "COMPLETE", "PRUNED", "COMPLETE"]
    assert [len(trial.curve) for trial in found.trials] == [16, 16, 1, 16]
    assert (rows(tmp_path)[2]["on_front"], rows(tmp_path)[2]["map50"]) == ("False", "")
    study = optuna.load_study(study_name="search", storage=f"sqlite:///{tmp_path}/study.db")
    assert {each.number for each in study.best_trials} == {each.number for each in found.front}
    assert all(float(row["latency_ms"]) > 0 for row in rows(tmp_path))
    assert "3 designs trained, 1 stopped early" in capsys.readouterr().out
    assert not list(tmp_path.glob("artifacts/search-2*"))
    assert search(**settings, trials=4, fix=["width=0.0625"]).trials == found.trials
