# @package _global_
# ResNet-34 against ResNet-50.
defaults:
  - override /data: rgbz_real
out: outputs/backbones
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      backbone: r34,r50
      seed: 0,1,2
