# One Weights & Biases run for each job or page, kept in its folder.
mode: auto # online only if you have logged in; or offline, or disabled
project: rgbz
entity: null
group: null # by default, the training runs under one `out` form a group
pictures: false # whether your images may be sent when online
