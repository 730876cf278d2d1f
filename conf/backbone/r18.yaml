resnet: resnet18 # timm's name for it
