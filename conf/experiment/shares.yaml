# @package _global_
# The balance of real, rig and world images. The rig takes what the other two leave.
defaults:
  - override /data: rgb_mixed
out: outputs/shares
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data.real.share: 0.75,0.5,0.25
      data.world.share: 0,0.1,0.25
      seed: 0,1,2
