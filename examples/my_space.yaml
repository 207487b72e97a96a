# Does a wavelet block in the neck help a narrow network? Try: python -m nas.search --space THIS_FILE
choices:
  layer13+layer16+layer19: [C3k2, OD_WT_Fuse] # These three move together.
  wavelet: [haar, db2]
  width: 0.125

references:
  narrow: {} # Stock blocks, at the width above.
