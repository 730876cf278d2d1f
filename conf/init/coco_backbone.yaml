# The ResNet-50 or ResNet-101 of DETR, which was trained on COCO.
defaults: [imagenet, _self_]
name: coco_backbone
backbone_lr: 0.03 # these weights are about a tenth the size of timm's
