import json
import subprocess
import sys

import pytest

from nas import plugins
from nas.export import export
from nas.train import train
from search_spaces.blocks import BLOCKS
from search_spaces.design import Design
from search_spaces.errors import UserError
from search_spaces.plugin import Plugin
from trials.block_checks import check_block

PLUGIN = """\
import torch
from torch import nn
from ultralytics.nn.modules import Conv
from search_spaces.blocks import register

@register("Mine", "stage")
class Mine(nn.Module):
    def __init__(self, c_in, c_out):
        super().__init__()
        self.conv, self.helper = Conv(c_in, c_out), Wavelet()
        pass

    def forward(self, x):
        y = self.helper(self.conv(x))
        return y

class Wavelet(nn.Dropout2d):  # Défini après le bloc, under a name of ours.
    pass
"""


@pytest.fixture(autouse=True)
def no_blocks_left_behind():
    yield
    plugins.install(None)


@pytest.fixture
def plugin(tmp_path):
    def write(body="pass", result="y", name="Mine", encoding="utf-8", newline="\n"):
        text = PLUGIN.replace("pass", body, 1).replace("return y", f"return {result}")
        path = tmp_path / "my blocks.py"
        path.write_text(text.replace('"Mine"', f'"{name}"'), encoding, newline=newline)
        return path

    return write


@pytest.fixture
def space(tmp_path):
    (tmp_path / "own.yaml").write_text("choices:\n  layer4: Mine\n  width: 0.125\n")
    return tmp_path / "own.yaml"


@pytest.mark.parametrize("name", [name for name, block in BLOCKS.items() if not block.stock])
def test_our_blocks_pass_the_checks_of_a_users(name):
    check_block(Plugin("", ""), name, [])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"body": "1 +"}, r"SyntaxError.*line 11"),
        ({"body": "nope"}, r"cannot be built from 96 input.*NameError.*\(line 11\)"),
        ({"name": "c3k2"}, "the name c3k2 is taken"),
        ({"name": "a b"}, "a block's name is a letter"),
        ({"encoding": "utf-16"}, "not UTF-8"),
        ({"result": "y[:, 1:]"}, r"cannot take a 1×1 map: its output has the shape \(2, 63"),
        ({"result": "y.view(len(y), -1).view(y.shape)"}, r"7×7 map: .*reshape.*\(line 15\)"),
        (
            {"body": "self.n = nn.BatchNorm2d(c_out)", "result": "y * self.n(y[..., :1, :1])"},
            "cannot train on a batch of one",
        ),
        ({"body": "self.idle = nn.Linear(1, 1)"}, "cannot learn: idle.weight gets no finite"),
        ({"body": "import fractions; self.f = fractions.Fraction(1)"}, "would install a package"),
        ({"body": "self.f = lambda: 1"}, "cannot be saved in a .pt file"),
        ({"body": "assert c_in != 32"}, "cannot run in a network of width 0.125"),
        ({"result": "y * torch.special.i0(y.detach().tanh())"}, "cannot be exported to ONNX"),
        ({"result": "y * float(y.detach().abs().max())"}, "ONNX model differs from the PyTorch"),
    ],
)
def test_a_faulty_block_is_named_with_its_fault(plugin, changes, message):
    design = {"layer4": "Mine", "width": 0.125}
    with pytest.raises(UserError, match=f"--plugin .*my blocks.py: .*{message}"):
        plugins.install(plugin(**changes)).check_for_design(Design.of(design))


def test_a_block_may_require_the_options_that_it_is_given(plugin):
    path = plugin()
    path.write_text(path.read_text("utf-8").replace("c_out):", "c_out, *, c3k, wavelet):"), "utf-8")
    installed = plugins.install(path)
    check_block(installed.plugin, "Mine", [])
    assert installed.record.blocks == {"Mine": ("stage", ("c3k", "wavelet"))}


def test_a_file_saved_on_windows_is_the_same_plugin(plugin):
    plain = plugins.install(plugin()).record
    assert plugins.install(plugin(encoding="utf-8-sig", newline="\r\n")).record == plain


def test_an_edited_block_never_resumes_with_old_scores(search_with, plugin, space):
    with pytest.raises(UserError, match="A block of your own needs --plugin"):
        search_with(space=space)
    folder = search_with(space=space, plugin=plugin()).folder
    digest = json.loads((folder / "run.json").read_text())["plugin"]["digest"]
    with pytest.raises(UserError, match=f"--plugin was of digest {digest}, and is now"):
        search_with(space=space, plugin=plugin(result="2 * y"))
    with pytest.raises(UserError, match="it has changed since"):
        export(folder, folder.parent / "m.pt", plugin=plugin(result="2 * y"))


def test_a_trained_block_repeats_and_names_no_module_that_could_be_installed(
    search_with, plugin, space, tmp_path
):
    run = search_with(space=space, plugin=plugin()).folder
    first, second = (train(run, plugin=plugin(), epochs=1, out=tmp_path / name) for name in "ab")
    weights = [(each.folder / "artifacts/weights.safetensors") for each in (first, second)]
    assert weights[0].read_bytes() == weights[1].read_bytes()
    script = (
        "import sys, ultralytics.nn.tasks as tasks; tasks.check_requirements = sys.exit; "
        "tasks.torch_safe_load(sys.argv[1])"
    )
    command = [sys.executable, "-c", script, first.folder / "best.pt"]
    ended = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert "requires missing Ultralytics module 'ultralytics.steelnas'" in ended.stderr
