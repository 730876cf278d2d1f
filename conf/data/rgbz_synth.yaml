# Colour and depth, from renders alone. Validation and test images are still the real source's.
defaults: [_sources, _self_]
channels: rgbz
real: {weight: 0}
