# timm's ImageNet weights (the a1_in1k recipe) in the backbone.
name: imagenet
path: null # take the weights from this file: timm's, DETR's, torchvision's or an rgbz checkpoint
backbone_lr: 0.3 # the backbone's learning rate, as a multiple of optimiser.lr
random_stem: false # start the first convolution at random, as Dale did for RGB-Z
