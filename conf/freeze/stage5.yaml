# The heads and the backbone's last stage, timm's layer4, train.
defaults: [heads, _self_]
stages: [stage5]
