resnet: resnet101 # timm's name for it
