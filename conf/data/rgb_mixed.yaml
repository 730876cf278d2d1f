# Colour, half from real photos and half from renders.
defaults: [_sources, _self_]
channels: rgb
