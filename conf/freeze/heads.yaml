# The backbone is frozen. The FPN, the RPN and the RoI heads train.
stages: [heads] # one after another: heads, stage5, stage4, none or mask
lengths: [1] # each stage's part of trainer.max_steps
patience: null # end a stage after this many validations without a lower loss
depth_filter: true # it trains with the heads; if false, only with the rest of the stem
