# Everything trains, but for the norms of a pretrained backbone.
defaults: [heads, _self_]
stages: [none]
