# @package _global_
# Does depth help, with the backbone frozen and without (Dale 3.4)?
defaults:
  - override /data: rgbz_real
out: outputs/depth
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data.channels: rgb,rgbz
      freeze: heads,none
      seed: 0,1,2
