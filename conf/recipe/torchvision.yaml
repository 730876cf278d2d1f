# torchvision's own counts, for comparing like with like.
defaults: [tuned, _self_]
width: 256
rois: 512
shaken_truths: 0
mask_rois: 128
centred_masks: false
train_proposals: {per_level: 2000, per_image: 2000}
test_proposals: {per_level: 1000, per_image: 1000}
min_score: 0.05
nms_threshold: 0.5
