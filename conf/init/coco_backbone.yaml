# @package _global_
# The ResNet-50 or ResNet-101 of DETR, which was trained on COCO.
defaults: [imagenet@init, _self_]
init:
  name: coco_backbone
  backbone_lr: 0.03 # these weights are about a tenth the size of timm's
optimiser: {depth_lr: 10} # lower for the same reason
