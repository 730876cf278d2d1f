# Narrower heads, and fewer proposals and RoIs, than torchvision has, for more steps in the same time.
width: 96 # channels in the FPN and the heads; weights that include those keep their own
anchor_samples: 256 # anchors an image that the RPN learns from
rois: 128 # RoIs an image that the box head learns from
positive_share: 0.25 # the most share of those that are objects
shaken_truths: 8 # shifted copies of each true box that join the proposals
mask_rois: 8 # the most of those objects that the mask head learns from
centred_masks: true # torchvision's mask targets are half a pixel off; these are not
train_proposals: {per_level: 300, per_image: 500} # kept before and after suppression
test_proposals: {per_level: 300, per_image: 200}
min_score: 0.02 # weaker detections are dropped, even for AP
nms_threshold: 0.4 # the IoU above which the weaker of two detections of a class is dropped
detections: 100 # the most an image
