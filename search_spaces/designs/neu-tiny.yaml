# From a run on neu-det.
# steelnas design d8cd79b4. In Python: import search_spaces; YOLO(FILE)
# To change it: python -m nas.export THIS_FILE --fix CHOICE=VALUE --out NEW.yaml
steelnas:
  format: 1
  input_size: [192, 192] # height, width
  choices:
    layer2: "OD_WT_Fuse"
    layer4: "C3k2"
    layer6: "C3k2_DIMB"
    layer8: "C3k2"
    layer13: "C3k2_ODConv"
    layer22: "OD_WT_Fuse"
    pooling: "SPPF"
    aux_head: true
    aux_weight: 0.05
    odconv_kernels: 1
    wavelet: "db2"
    wavelet_levels: 1
    width: 0.09375
    towers: "half"
    attention: false
    levels: "P4-P5"
    imgsz: 192
nc: 6
names: ["crazing", "inclusion", "patches", "pitted_surface", "rolled-in_scale", "scratches"]
backbone: # [from, repeats, module, arguments]
  - [-1, 1, "Conv", [8, 3, 2]] # 0
  - [-1, 1, "Conv", [16, 3, 2]] # 1
  - [-1, 1, "OD_WT_Fuse", [24, {"odconv_kernels": 1, "wavelet": "db2", "wavelet_levels": 1}]] # 2
  - [-1, 1, "Conv", [24, 3, 2]] # 3
  - [-1, 1, "C3k2", [48, false, 0.25]] # 4
  - [-1, 1, "Conv", [48, 3, 2]] # 5
  - [-1, 1, "C3k2_DIMB", [48, {"c3k": true, "e": 0.5}]] # 6
  - [-1, 1, "Conv", [96, 3, 2]] # 7
  - [-1, 1, "C3k2", [96, true, 0.5]] # 8
  - [-1, 1, "SPPF", [96, 5]] # 9
  - [-1, 1, "nn.Identity", []] # 10
head: # [from, repeats, module, arguments]
  - [-1, 1, "nn.Upsample", [null, 2, "nearest"]] # 11
  - [[-1, 6], 1, "Concat", [1]] # 12
  - [-1, 1, "C3k2_ODConv", [48, {"c3k": false, "e": 0.5, "odconv_kernels": 1}]] # 13
  - [-1, 1, "Conv", [48, 3, 2]] # 14
  - [[-1, 10], 1, "Concat", [1]] # 15
  - [-1, 1, "OD_WT_Fuse", [96, {"odconv_kernels": 1, "wavelet": "db2", "wavelet_levels": 1}]] # 16
  - [[13, 16, 13, 10], 1, "SearchDetect", ["nc", {"tower_width": 0.5, "aux_weight": 0.05}]] # 17
