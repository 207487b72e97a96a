# Both papers' blocks at every position of YOLO11, and the choices that move its cost the most.
choices:
  # Backbone
  layer2: [C3k2, C3k2_ODConv, OD_WT_Fuse, C3k2_DIMB]
  layer4: [C3k2, C3k2_ODConv, OD_WT_Fuse, C3k2_DIMB]
  layer6: [C3k2, C3k2_ODConv, OD_WT_Fuse, C3k2_DIMB]
  layer8: [C3k2, C3k2_ODConv, OD_WT_Fuse, C3k2_DIMB]
  pooling: [SPPF, ASSPPF, IDWFSPPF]
  attention: [on, off]
  # Neck
  layer13: [C3k2, C3k2_ODConv, OD_WT_Fuse, C3k2_DIMB]
  layer16: [C3k2, C3k2_ODConv, OD_WT_Fuse, C3k2_DIMB]
  layer19: [C3k2, C3k2_ODConv, OD_WT_Fuse, C3k2_DIMB]
  layer22: [C3k2, C3k2_ODConv, OD_WT_Fuse, C3k2_DIMB]
  # Head
  levels: [P3-P5, P4-P5, P2-P5]
  towers: [stock, half]
  aux_head: [off, on]
  aux_weight: [0.05, 0.1, 0.25, 0.5, 1]
  # Inside the blocks
  odconv_kernels: [1, 2, 4]
  wavelet: [haar, db2]
  wavelet_levels: [1, 2]
  # Size: YOLO11n's width is 0.25 and YOLO11s's is 0.5
  width: [0.09375, 0.125, 0.1875, 0.25, 0.375, 0.5]
  imgsz: auto

# Each lists its changes from YOLO11n.
references:
  yolo11n: {}
  yolo11s:
    width: 0.5
  odf:
    layer8+layer22: C3k2_ODConv
    layer13+layer16+layer19: OD_WT_Fuse
    pooling: ASSPPF
  didw:
    width: 0.5
    layer2+layer4+layer6+layer8+layer13+layer16+layer19+layer22: C3k2_DIMB
    pooling: IDWFSPPF
    aux_head: on
    aux_weight: 0.25
