# The ablation of YOLOv11-ODF: each of its three changes to YOLO11n, on or off. Eight designs.
choices:
  layer8+layer22: [C3k2, C3k2_ODConv]
  layer13+layer16+layer19: [C3k2, OD_WT_Fuse]
  pooling: [SPPF, ASSPPF]

references:
  yolo11n: {}
  odf:
    layer8+layer22: C3k2_ODConv
    layer13+layer16+layer19: OD_WT_Fuse
    pooling: ASSPPF
