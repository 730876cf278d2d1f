max_steps: 1500 # a run's length, the same whatever the data
validations: 4 # how many times to validate, evenly spaced; the best one's weights are kept
val_images: 300 # validate on at most this many, spread over the classes; null for all
accelerator: auto # cuda if there is one, otherwise cpu
devices: 1 # more than one trains with DDP
precision: auto # bf16 where the hardware has it; or 32, bf16, 16
