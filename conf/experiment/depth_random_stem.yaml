# @package _global_
# Dale's first try at RGB-Z (3.4.1): a random first convolution that stays frozen. Give it the
# same out= as experiment=depth to see it beside that.
defaults:
  - override /data: rgbz_real
init: {random_stem: true}
freeze: {depth_filter: false}
out: outputs/depth_random_stem
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
