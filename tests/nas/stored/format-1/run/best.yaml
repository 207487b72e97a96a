# From a run on plates.
# steelnas design d80653d9. In Python: import search_spaces; YOLO(FILE)
# To change it: python -m nas.export THIS_FILE --fix CHOICE=VALUE --out NEW.yaml
steelnas:
  format: 1
  input_size: [64, 64] # height, width
  choices:
    layer2: "C3k2_DIMB"
    layer4: "OD_WT_Fuse"
    layer6: "C3k2"
    layer8: "C3k2"
    layer13: "C3k2_ODConv"
    layer22: "C3k2"
    pooling: "IDWFSPPF"
    aux_head: true
    aux_weight: 0.25
    odconv_kernels: 4
    wavelet: "haar"
    wavelet_levels: 1
    width: 0.0625
    towers: "half"
    attention: false
    levels: "P4-P5"
    imgsz: 64
nc: 6
names: ["cracks", "dent", "patch", "pits", "scale", "scratches"]
backbone: # [from, repeats, module, arguments]
  - [-1, 1, "Conv", [8, 3, 2]] # 0
  - [-1, 1, "Conv", [8, 3, 2]] # 1
  - [-1, 1, "C3k2_DIMB", [16, {"c3k": false, "e": 0.25}]] # 2
  - [-1, 1, "Conv", [16, 3, 2]] # 3
  - [-1, 1, "OD_WT_Fuse", [32, {"odconv_kernels": 4, "wavelet": "haar", "wavelet_levels": 1}]] # 4
  - [-1, 1, "Conv", [32, 3, 2]] # 5
  - [-1, 1, "C3k2", [32, true, 0.5]] # 6
  - [-1, 1, "Conv", [64, 3, 2]] # 7
  - [-1, 1, "C3k2", [64, true, 0.5]] # 8
  - [-1, 1, "IDWFSPPF", [64, {}]] # 9
  - [-1, 1, "nn.Identity", []] # 10
head: # [from, repeats, module, arguments]
  - [-1, 1, "nn.Upsample", [null, 2, "nearest"]] # 11
  - [[-1, 6], 1, "Concat", [1]] # 12
  - [-1, 1, "C3k2_ODConv", [32, {"c3k": false, "e": 0.5, "odconv_kernels": 4}]] # 13
  - [-1, 1, "Conv", [32, 3, 2]] # 14
  - [[-1, 10], 1, "Concat", [1]] # 15
  - [-1, 1, "C3k2", [64, true, 0.5]] # 16
  - [[13, 16, 13, 10], 1, "SearchDetect", ["nc", {"tower_width": 0.5, "aux_weight": 0.25}]] # 17
