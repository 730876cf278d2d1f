# Badruswamy's three stages, each of which ends early once the validation loss stops falling.
defaults: [heads, _self_]
stages: [heads, stage5, none]
lengths: [4, 1, 1]
patience: 3
