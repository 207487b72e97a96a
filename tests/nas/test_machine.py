import os
import subprocess
import sys
import time
from dataclasses import replace

import pytest
import torch

from nas.machine import Machine, processor_name
from nas.tuning import scratch
from nas.workload import Workload
from search_spaces.design import Design
from trials.recipe import Recipe

GB = 2**30


def with_gpus(cores, gpus, workers=None):
    return replace(Machine.sized(torch.device("cpu"), cores, gpus, workers), gpu_bytes=12 * GB)


@pytest.mark.parametrize(
    ("cores", "gpus", "workers", "needed", "slots", "share"),
    [
        (16, 1, None, 2, 4, 0.25),
        (16, 1, None, 5, 4, 0.5),
        (16, 1, None, 7, 4, 1),
        (16, 1, None, 20, 4, 1),
        (4, 2, None, 2, 4, 0.5),
        (2, 2, None, 2, 2, 1),
        (16, 2, 6, 7, 6, 0.33),
        (16, 0, None, 2, 8, 0),
    ],
)
def test_trials_share_a_gpu_by_the_memory_that_they_need(
    cores, gpus, workers, needed, slots, share
):
    machine = with_gpus(cores, gpus, workers)
    assert (machine.slots, machine.gpu_share(needed * GB)) == (slots, share)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("AMD EPYC", "AMD EPYC (family 25, model 1)"), ("AMD EPYC 7763", "AMD EPYC 7763")],
)
def test_a_processor_without_a_model_number_is_told_by_its_generation(name, expected):
    cpuinfo = f"processor\t: 0\ncpu family\t: 25\nmodel\t\t: 1\nmodel name\t: {name}\n\n"
    assert processor_name(2 * cpuinfo) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="asks GNU's OpenMP")
def test_a_commands_threads_spin_only_briefly_while_they_wait():
    plain = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    ended = subprocess.run(
        [sys.executable, "-c", "import nas.search, torch"],
        env=plain | {"OMP_DISPLAY_ENV": "verbose"},
        capture_output=True,
        text=True,
    )
    assert "GOMP_SPINCOUNT = '1000'" in ended.stderr


def test_the_last_few_trials_get_a_gpu_each():
    assert [with_gpus(16, 2).gpu_share(GB, trials) for trials in (8, 4, 2)] == [0.25, 0.5, 1]


def test_ray_spreads_small_trials_over_all_gpus_and_gives_a_large_one_its_own():
    from nas.tuning.local_ray import local_ray, ray
    from nas.tuning.tuner import _resources

    machine = with_gpus(4, 2)

    def placed(*needs):
        shares = [_resources({"cpus": 1, "gpus": machine.gpu_share(n * GB)}) for n in needs]
        groups = [share.to_placement_group() for share in shares]
        held = [group.wait(1) for group in groups]
        for group in groups:
            ray.util.remove_placement_group(group)
        return held

    with local_ray(machine):
        assert placed(2, 2, 2, 2) == [True] * 4
        assert sorted(placed(9, 9, 9)) == [False, True, True]


def test_the_scratch_folder_of_a_killed_search_goes_and_a_live_one_stays():
    with scratch.scratch_folder() as live:
        dead = live.with_name(f"{live.name}-dead")
        dead.mkdir()
        for folder in (live, dead):
            (folder / "ray.lock").touch()
            os.utime(folder / "ray.lock", (time.time() - 60,) * 2)
        with scratch.scratch_folder():
            assert live.exists() and not dead.exists()


def test_workers_that_take_turns_on_one_gpu_are_planned_to_train_no_more(dataset):
    design = Design.of({"width": 0.125, "imgsz": 64})

    def seconds_per_trial(workers):
        workload = Workload(dataset, Recipe(), time_elsewhere=lambda job: 0.02)
        workload.probe(design, Machine.sized(torch.device("cpu"), 16, 1, workers))
        return workload.seconds(design, 10) / workers

    assert seconds_per_trial(8) == pytest.approx(seconds_per_trial(1))
