# Colour and depth, from real photos alone.
defaults: [_sources, _self_]
channels: rgbz
rig: {weight: 0}
world: {weight: 0}
