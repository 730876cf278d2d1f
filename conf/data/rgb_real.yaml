# Colour, from real photos alone.
defaults: [_sources, _self_]
channels: rgb
rig: {weight: 0}
world: {weight: 0}
