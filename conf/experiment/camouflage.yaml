# @package _global_
# Does depth help where colour cannot? Every split is rendered, with objects that wear the backdrop.
defaults:
  - override /data: rgbz_real
data:
  stand_in_images: 600
  stand_in_backgrounds: camouflage
out: outputs/camouflage
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data.channels: rgb,rgbz
      freeze: heads,none
      seed: 0,1,2
