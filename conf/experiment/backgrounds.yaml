# @package _global_
# Natural backgrounds against a checker (Dale 2.5.4).
defaults:
  - override /data: rgb_mixed
data:
  rig: {backgrounds: null}
  world: {weight: 0}
out: outputs/backgrounds
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data.rig.backgrounds: grass,checker
      seed: 0,1,2
