# The ablation of DIDW-YOLOv11: each of its three changes to YOLO11s, on or off. Eight designs.
choices:
  layer2+layer4+layer6+layer8+layer13+layer16+layer19+layer22: [C3k2, C3k2_DIMB]
  pooling: [SPPF, IDWFSPPF]
  aux_head: [off, on]
  aux_weight: 0.25
  width: 0.5

references:
  yolo11s:
    width: 0.5
  didw:
    width: 0.5
    layer2+layer4+layer6+layer8+layer13+layer16+layer19+layer22: C3k2_DIMB
    pooling: IDWFSPPF
    aux_head: on
