choices:
  layer2: C3k2_DIMB
  layer4: OD_WT_Fuse
  layer13: C3k2_ODConv
  pooling: [ASSPPF, IDWFSPPF]
  aux_head: on
  attention: off
  towers: half
  levels: P4-P5
  width: 0.0625
references:
  first: {pooling: IDWFSPPF}
