from random import Random

import numpy as np
import onnxruntime
import pytest
import torch
from ultralytics import YOLO

from search_spaces.space_file import load_space

DESIGNS = {
    "haar": {
        "layer2": "C3k2_ODConv",
        "layer4": "C3k2_DIMB",
        "layer6": "OD_WT_Fuse",
        "wavelet_levels": 2,
        "pooling": "ASSPPF",
    },
    "db2": {
        "layer8": "OD_WT_Fuse",
        "layer22": "C3k2_ODConv",
        "pooling": "IDWFSPPF",
        "aux_head": True,
        "towers": "half",
        "odconv_kernels": 1,
        "wavelet": "db2",
        "wavelet_levels": 2,
    },
}
_STEEL = load_space("steel").pinned({"width": 0.09375, "imgsz": 128})
DESIGNS |= {f"random {seed}": _STEEL.sample(Random(seed)).choices for seed in range(2)}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("choices", DESIGNS.values(), ids=DESIGNS)
def test_onnx_gives_the_outputs_of_pytorch(
    choices, dynamic, plan, as_if_trained, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    blueprint, path = plan((64, 128), **choices), tmp_path / "design.yaml"
    path.write_text(blueprint.to_yaml(), encoding="utf-8")
    yolo, x = YOLO(path), torch.rand(3, 3, 64, 128)
    model = as_if_trained(yolo.model, x)
    assert not torch.allclose(*model(x)[0][:2], atol=0.01), "the output ignores the image"

    exported = yolo.export(format="onnx", imgsz=blueprint.shape, dynamic=dynamic, device="cpu")

    session = onnxruntime.InferenceSession(exported, providers=["CPUExecutionProvider"])
    # Ultralytics frees the sides along with the batch. The larger image has odd maps.
    for images in (x[:1], x, torch.rand(1, 3, 96, 160)) if dynamic else (x[:1],):
        (actual,) = session.run(None, {"images": images.numpy()})
        expected = model(images)[0].detach().numpy()
        np.testing.assert_allclose(actual[:, :4], expected[:, :4], atol=0.02)  # Pixels.
        # ONNX Runtime's sigmoid is good to about 1e-7.
        np.testing.assert_allclose(actual[:, 4:], expected[:, 4:], rtol=2e-3, atol=3e-7)
