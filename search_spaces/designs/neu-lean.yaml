# From a run on neu-det.
# steelnas design dbf001e0. In Python: import search_spaces; YOLO(FILE)
# To change it: python -m nas.export THIS_FILE --fix CHOICE=VALUE --out NEW.yaml
steelnas:
  format: 1
  input_size: [192, 192] # height, width
  choices:
    layer2: "OD_WT_Fuse"
    layer4: "C3k2_DIMB"
    layer6: "OD_WT_Fuse"
    layer8: "OD_WT_Fuse"
    layer13: "C3k2_ODConv"
    layer16: "C3k2_ODConv"
    layer19: "C3k2_DIMB"
    layer22: "OD_WT_Fuse"
    pooling: "SPPF"
    aux_head: true
    aux_weight: 0.05
    odconv_kernels: 1
    wavelet: "db2"
    wavelet_levels: 1
    width: 0.09375
    towers: "stock"
    attention: false
    levels: "P3-P5"
    imgsz: 192
nc: 6
names: ["crazing", "inclusion", "patches", "pitted_surface", "rolled-in_scale", "scratches"]
backbone: # [from, repeats, module, arguments]
  - [-1, 1, "Conv", [8, 3, 2]] # 0
  - [-1, 1, "Conv", [16, 3, 2]] # 1
  - [-1, 1, "OD_WT_Fuse", [24, {"odconv_kernels": 1, "wavelet": "db2", "wavelet_levels": 1}]] # 2
  - [-1, 1, "Conv", [24, 3, 2]] # 3
  - [-1, 1, "C3k2_DIMB", [48, {"c3k": false, "e": 0.25}]] # 4
  - [-1, 1, "Conv", [48, 3, 2]] # 5
  - [-1, 1, "OD_WT_Fuse", [48, {"odconv_kernels": 1, "wavelet": "db2", "wavelet_levels": 1}]] # 6
  - [-1, 1, "Conv", [96, 3, 2]] # 7
  - [-1, 1, "OD_WT_Fuse", [96, {"odconv_kernels": 1, "wavelet": "db2", "wavelet_levels": 1}]] # 8
  - [-1, 1, "SPPF", [96, 5]] # 9
  - [-1, 1, "nn.Identity", []] # 10
head: # [from, repeats, module, arguments]
  - [-1, 1, "nn.Upsample", [null, 2, "nearest"]] # 11
  - [[-1, 6], 1, "Concat", [1]] # 12
  - [-1, 1, "C3k2_ODConv", [48, {"c3k": false, "e": 0.5, "odconv_kernels": 1}]] # 13
  - [-1, 1, "nn.Upsample", [null, 2, "nearest"]] # 14
  - [[-1, 4], 1, "Concat", [1]] # 15
  - [-1, 1, "C3k2_ODConv", [24, {"c3k": false, "e": 0.5, "odconv_kernels": 1}]] # 16
  - [-1, 1, "Conv", [24, 3, 2]] # 17
  - [[-1, 13], 1, "Concat", [1]] # 18
  - [-1, 1, "C3k2_DIMB", [48, {"c3k": false, "e": 0.5}]] # 19
  - [-1, 1, "Conv", [48, 3, 2]] # 20
  - [[-1, 10], 1, "Concat", [1]] # 21
  - [-1, 1, "OD_WT_Fuse", [96, {"odconv_kernels": 1, "wavelet": "db2", "wavelet_levels": 1}]] # 22
  - [[16, 19, 22, 16, 13, 10], 1, "SearchDetect", ["nc", {"aux_weight": 0.05}]] # 23
