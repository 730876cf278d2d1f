# @package _global_
# No pretraining. The backbone's norms train along with it, and it needs freeze=none.
defaults: [imagenet@init, _self_]
init:
  name: random
  backbone_lr: 1
optimiser: {depth_lr: 10} # new colour filters are about a tenth the size of timm's
