# @package _global_
# Do renders help, and with how few photos?
out: outputs/renders
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: rgb_real,rgb_mixed
      data.real.limit: 50,150,null
      seed: 0,1,2
