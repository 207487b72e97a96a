train: images/train
val: images/val
test: images/test
names: [cracks, dent, patch, pits, scale, scratches]
