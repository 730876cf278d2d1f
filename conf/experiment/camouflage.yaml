# @package _global_
# Does depth help where colour cannot? Every split is rendered, with objects that wear the backdrop.
defaults:
  - override /data: rgbz_mixed
data:
  stand_in_images: 600
  stand_in_backgrounds: camouflage
  real: {share: 0.25}
  rig: {backgrounds: camouflage} # a long run overfits the stand-in's images alone
  world: {weight: 0}
out: outputs/camouflage
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data.channels: rgb,rgbz
      freeze: heads,none
      seed: 0,1,2
