# The heads, layer4 and layer3 train.
defaults: [heads, _self_]
stages: [stage4]
