# Does the block in my_blocks.py help in the backbone, in the neck, or in both? Four designs.
choices:
  layer6+layer8: [C3k2, C3k2_ECA]
  layer13+layer16: [C3k2, C3k2_ECA]
  width: 0.125

references:
  plain: {}
  attention: {layer6+layer8+layer13+layer16: C3k2_ECA}
