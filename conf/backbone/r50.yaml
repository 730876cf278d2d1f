resnet: resnet50 # timm's name for it
