# @package _global_
# One stage against Badruswamy's three.
defaults:
  - override /data: rgbz_real
trainer: {validations: 12}
out: outputs/stages
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      freeze: none,staged
      seed: 0,1,2
