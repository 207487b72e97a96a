"""How much sooner than stock Ultralytics does our loop train `yolo11n` to the same mAP@0.5?

python benchmarks/trial_speed.py --data neu-det
python benchmarks/trial_speed.py --data weld --quick

Every run is a whole schedule in a new process, from its start to its last validation. Only one is
timed at a time, so keep the machine idle.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import mean, median

from search_spaces.errors import UserError
from trials.data.dataset import DataOptions
from trials.data.loading import load_dataset, require_trainable
from trials.data.sizes import canvas, top_size

HERE = Path(__file__).parent
DEFAULT_PEERS = HERE / "results" / "default-peer.json"
DEFAULT_EPOCHS = 100
QUICK_SIZE = 128
QUICK_PEER_SECONDS, PEER_SECONDS = 480, 720
QUICK_SHARES = (1 / 6, 1 / 4, 1 / 3, 1 / 2)
LEAST_PEER_SCORE = 0.2
PROBE_IMAGES = 1600
ROUGH_RATE = 80  # The peer's images per second, until it is timed.
MARGIN = 0.95  # A schedule should end within its share of the time.


@dataclass(frozen=True)
class Result:
    name: str
    epochs: float
    seconds: float
    scores: tuple[float, ...]  # Per seed.
    images_per_second: float

    @property
    def map50(self) -> float:
        return mean(self.scores)

    def shown(self) -> Result:
        seeds = ", ".join(f"{each:.3f}" for each in self.scores)
        print(
            f"{self.name:8} {self.epochs:6.1f} epochs {self.seconds:6.0f} s "
            f"{self.images_per_second:6.0f} images/s   mAP@0.5 {self.map50:.3f}"
            + f" ({seeds})"
            * (len(self.scores) > 1),
            flush=True,
        )
        return self


def tuned_options(epochs: float, square: bool) -> dict[str, object]:
    """The best of those in docs/performance.md."""
    options = {"optimizer": "AdamW", "lr0": 0.002, "nbs": 16, "save": False}
    if epochs >= 60:
        return options
    gentle = {"mosaic": 0, "scale": 0.1, "hsv_v": 0.2, "warmup_epochs": 1, "cls": 1.0}
    return options | gentle | {"rect": not square}


class Race:
    def __init__(self, given: argparse.Namespace) -> None:
        self._given = given
        self.dataset = load_dataset(DataOptions(given.data))
        require_trainable(self.dataset)
        self.imgsz = QUICK_SIZE if given.quick else top_size(self.dataset)
        self.shape = canvas(self.dataset, self.imgsz)
        self._images = len(self.dataset.part("train"))
        self._pace: tuple[float, float] | None = None  # Our seconds per run, and per epoch.

    def default_peer(self) -> Result:
        """Its score comes from the repository if it is there, and its time from a few epochs."""
        known, key = json.loads(DEFAULT_PEERS.read_text()), f"{self.dataset.digest}-{self.imgsz}"
        if key not in known:
            return self._peer("default", DEFAULT_EPOCHS, {})
        fixed, epoch = self._peer_pace({"warmup_epochs": 0}, 1)
        seconds, score = fixed + DEFAULT_EPOCHS * epoch, _better(known[key])
        return Result("default", DEFAULT_EPOCHS, seconds, (score,), self._images / epoch).shown()

    def tuned_peer(self) -> Result:
        square = self.shape[0] == self.shape[1]
        options = tuned_options(self._given.peer_seconds * ROUGH_RATE / self._images, square)
        for _ in range(2):  # Its options depend on the epochs, and its pace on the options.
            fixed, epoch = self._peer_pace(options, min(PROBE_IMAGES / 4 / self._images, 1))
            epochs = max(round((self._given.peer_seconds - fixed) / epoch), 1)
            probed, options = options, tuned_options(epochs, square)
            if options == probed:
                break
        return self._peer("tuned", epochs, probed)

    def ours(self, seconds: float, seeds: int) -> Result:
        """The first seed is timed. The others take as many steps, and share the cores."""
        if self._pace is None:
            self._timed(PROBE_IMAGES / self._images)
        fixed, epoch = self._pace
        epochs = max(round((MARGIN * seconds - fixed) / epoch, 1), 0.1)
        first = self._timed(epochs)
        with ThreadPoolExecutor(max((os.cpu_count() or 1) // self._given.threads, 1)) as pool:
            others = list(pool.map(lambda seed: self._ours(epochs, seed), range(1, seeds)))
        scores = tuple(each["map50"] for each in [first, *others])
        rate = epochs * self._images / first["step_seconds"]
        return Result("ours", epochs, first["seconds"], scores, rate).shown()

    def _timed(self, epochs: float) -> dict:
        result = self._ours(epochs, 0)
        self._pace = result["seconds"] - result["step_seconds"], result["step_seconds"] / epochs
        return result

    def _ours(self, epochs: float, seed: int) -> dict:
        return self._run("our_training.py", f"--epochs={epochs}", f"--seed={seed}")

    def _peer(self, name: str, epochs: int, options: dict[str, object]) -> Result:
        result = self._stock({"epochs": epochs, **options})
        rate = self._images / median(result["epoch_seconds"])
        return Result(name, epochs, result["seconds"], (_better(result),), rate).shown()

    def _peer_pace(self, options: dict[str, object], fraction: float) -> tuple[float, float]:
        """Its seconds per run, and per epoch."""
        probe = self._stock({**options, "epochs": 3, "fraction": float(fraction)}, "--no-score")
        epochs = probe["epoch_seconds"]
        return probe["seconds"] - sum(epochs), min(epochs[1:]) / fraction

    def _stock(self, options: dict[str, object], *flags: str) -> dict:
        with tempfile.TemporaryDirectory() as out:
            words = (f"{name}={value!r}" for name, value in options.items())
            return self._run("stock_training.py", f"--out={out}", *flags, *words)

    def _run(self, script: str, *words: str) -> dict:
        given = self._given
        shared = [f"--data={given.data}", f"--imgsz={self.imgsz}", f"--threads={given.threads}"]
        command = [sys.executable, HERE / script, *shared, f"--device={given.device}", *words]
        with tempfile.TemporaryDirectory() as cache:  # No run finds the images decoded.
            environment = os.environ | {"STEELNAS_CACHE": cache}
            ended = subprocess.run(command, capture_output=True, text=True, env=environment)
        if ended.returncode:
            raise UserError(f"{script} failed:\n{ended.stderr[-2000:]}")
        return json.loads(ended.stdout.splitlines()[-1])


def _better(scores: dict) -> float:
    return max(scores["padded"], scores["unpadded"])


def speedup(peer: Result, ours: list[Result]) -> tuple[float, str]:
    if peer.map50 < LEAST_PEER_SCORE:
        return (
            0,
            f"The {peer.name} peer scores under {LEAST_PEER_SCORE}: reaching it shows nothing.",
        )
    reached = [each for each in ours if each.map50 >= peer.map50]
    if not reached:
        return 0, f"No schedule of ours reached the {peer.name} peer's {peer.map50:.3f}."
    seconds = min(each.seconds for each in reached)
    return peer.seconds / seconds, f"We reached the {peer.name} peer's mAP in {seconds:.0f} s."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--quick", action="store_true", help="128 px, the tuned peer, one seed")
    parser.add_argument("--threads", type=int, default=1, help="for all; a CPU trial has one")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--peer-seconds", type=float, help="the tuned peer's time")
    parser.add_argument("--out", type=Path, help="a JSON file for the results")
    given = parser.parse_args()
    given.peer_seconds = given.peer_seconds or (QUICK_PEER_SECONDS if given.quick else PEER_SECONDS)
    race = Race(given)
    print(f"yolo11n on {race.dataset.name} at {race.imgsz} px, --threads {given.threads}")
    peers = [race.tuned_peer(), *([] if given.quick else [race.default_peer()])]
    if given.quick:
        ladder = [(peers[0], share) for share in QUICK_SHARES]
    else:
        ladder = [(peers[0], 1 / 3), (peers[1], 1 / 10), (peers[1], 1 / 7), (peers[1], 1 / 5)]
    ours: list[Result] = []
    for peer, share in sorted(ladder, key=lambda rung: rung[0].seconds * rung[1]):
        if any(each.map50 >= LEAST_PEER_SCORE and not speedup(each, ours)[0] for each in peers):
            ours.append(race.ours(share * peer.seconds, 1 if given.quick else 3))
    if given.out:
        given.out.write_text(json.dumps([asdict(each) for each in peers + ours], indent=1) + "\n")
    for peer in peers:
        factor, reason = speedup(peer, ours)
        print(f"{reason}\nspeedup: {factor:.1f}" if factor else f"{reason}\nspeedup: 0")


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        sys.exit(f"Error: {error}")
