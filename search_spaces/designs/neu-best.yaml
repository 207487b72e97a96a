# From a run on neu-det.
# steelnas design dbd83a09. In Python: import search_spaces; YOLO(FILE)
# To change it: python -m nas.export THIS_FILE --fix CHOICE=VALUE --out NEW.yaml
steelnas:
  format: 1
  input_size: [192, 192] # height, width
  choices:
    layer2: "C3k2_DIMB"
    layer4: "C3k2_DIMB"
    layer6: "C3k2_DIMB"
    layer8: "C3k2_DIMB"
    layer13: "C3k2_DIMB"
    layer22: "C3k2_DIMB"
    pooling: "IDWFSPPF"
    aux_head: true
    aux_weight: 0.25
    width: 0.25
    towers: "half"
    attention: true
    levels: "P4-P5"
    imgsz: 192
nc: 6
names: ["crazing", "inclusion", "patches", "pitted_surface", "rolled-in_scale", "scratches"]
backbone: # [from, repeats, module, arguments]
  - [-1, 1, "Conv", [16, 3, 2]] # 0
  - [-1, 1, "Conv", [32, 3, 2]] # 1
  - [-1, 1, "C3k2_DIMB", [64, {"c3k": false, "e": 0.25}]] # 2
  - [-1, 1, "Conv", [64, 3, 2]] # 3
  - [-1, 1, "C3k2_DIMB", [128, {"c3k": false, "e": 0.25}]] # 4
  - [-1, 1, "Conv", [128, 3, 2]] # 5
  - [-1, 1, "C3k2_DIMB", [128, {"c3k": true, "e": 0.5}]] # 6
  - [-1, 1, "Conv", [256, 3, 2]] # 7
  - [-1, 1, "C3k2_DIMB", [256, {"c3k": true, "e": 0.5}]] # 8
  - [-1, 1, "IDWFSPPF", [256, {}]] # 9
  - [-1, 1, "C2PSA", [256]] # 10
head: # [from, repeats, module, arguments]
  - [-1, 1, "nn.Upsample", [null, 2, "nearest"]] # 11
  - [[-1, 6], 1, "Concat", [1]] # 12
  - [-1, 1, "C3k2_DIMB", [128, {"c3k": false, "e": 0.5}]] # 13
  - [-1, 1, "Conv", [128, 3, 2]] # 14
  - [[-1, 10], 1, "Concat", [1]] # 15
  - [-1, 1, "C3k2_DIMB", [256, {"c3k": true, "e": 0.5}]] # 16
  - [[13, 16, 13, 10], 1, "SearchDetect", ["nc", {"tower_width": 0.5, "aux_weight": 0.25}]] # 17
