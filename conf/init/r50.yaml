# As imagenet, but ResNet-101 takes ResNet-50's weights and starts with its extra blocks idle.
defaults: [imagenet, _self_]
name: r50
