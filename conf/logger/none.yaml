# No W&B. The run's folder still has every figure.
defaults: [wandb, _self_]
mode: disabled
