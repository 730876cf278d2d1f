# @package _global_
# torchvision's whole Mask R-CNN with ResNet-50, trained on COCO.
defaults: [imagenet@init, _self_]
init:
  name: coco
  backbone_lr: 0.1 # these weights are about a tenth the size of timm's
# Its heads are trained already, and Muon is for new ones.
optimiser: {name: adamw, lr: 3e-4, depth_lr: 10}
anchors:
  sizes: [32, 64, 128, 256, 512] # the ones that it was trained with
