# No pretraining. The backbone's norms train along with it, so use freeze=none.
defaults: [imagenet, _self_]
name: random
