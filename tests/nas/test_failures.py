import os

import pytest

from nas import plugins
from nas.search import search
from search_spaces.errors import UserError
from trials.records import Update

# Each block is sound until a worker trains it.
PLUGIN = """
import os, signal, torch
from ultralytics.nn.modules import C3k2
from search_spaces.blocks import register

class Faulty(C3k2):
    def __init__(self, c_in, c_out):
        super().__init__(c_in, c_out)

    def forward(self, x):
        y = super().forward(x)
        return self.fault(y) if os.getpid() != DRIVER and self.training and len(x) > 1 else y
"""
FAULTS = {
    "Nan": ("y * torch.nan", "the loss was nan"),
    "Raises": ("1 / 0", "ZeroDivisionError"),
    "Hungry": ("torch.empty(2**50)", "can't allocate memory"),
    "C3k2": None,
    "Hangs": ("os.kill(os.getpid(), signal.SIGSTOP)", "The worker hung"),
    "Dies": ("os._exit(1)", "The worker died"),
}


@pytest.mark.skipif(os.name != "posix", reason="stops a process with a signal")
def test_each_kind_of_failure_is_recorded_and_the_search_goes_on(plates, tmp_path, monkeypatch):
    monkeypatch.setattr("nas.agendas.base._PATIENCE_SECONDS", 10)
    monkeypatch.setattr("nas.workload.Workload.validation_seconds", lambda *_: 0)
    monkeypatch.setattr("trials.block_checks._exports", lambda _: None)
    monkeypatch.setattr("nas.writing_up.write_best", lambda *_: None)
    monkeypatch.setattr("nas.writing_up.latency", lambda _: 1)
    blocks = [
        f'@register("{name}", "stage")\nclass {name}(Faulty): fault = lambda _, y: {fault[0]}'
        for name, fault in FAULTS.items()
        if fault
    ]
    plugin, space = tmp_path / "faulty.py", tmp_path / "space.yaml"
    plugin.write_text("\n".join([PLUGIN.replace("DRIVER", str(os.getpid())), *blocks]))
    space.write_text(f"choices:\n  layer2: [{', '.join(FAULTS)}]\n  width: 0.0625\n  imgsz: 32\n")
    settings = {"data": plates, "out": tmp_path / "run", "epochs": 1, "seeds": 0, "device": "cpu"}
    try:
        found = search(str(space), plugin=plugin, grid=True, workers=2, **settings)
    finally:
        plugins.install(None)
    for trial, fault in zip(found.trials, FAULTS.values(), strict=True):
        assert fault[1] in trial.failure if fault else trial.score, trial


def test_a_full_disk_stops_the_search_and_blames_no_design(search_with, monkeypatch):
    from nas.agendas.base import Agenda

    full = Update(0, 1, failure="OSError: No space left on device", disk_full=True)
    with monkeypatch.context() as patch:
        hear = Agenda.hear
        patch.setattr(Agenda, "hear", lambda self, number, _: hear(self, number, full))
        with pytest.raises(UserError, match=r"the disk is full.*repeat the command"):
            search_with(trials=2)
    assert [trial.state for trial in search_with(trials=2).trials] == ["COMPLETE"] * 2
