# No pretraining. The backbone's norms train along with it, and it needs freeze=none.
defaults: [imagenet, _self_]
name: random
backbone_lr: 1
