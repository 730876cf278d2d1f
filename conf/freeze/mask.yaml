# Only the mask head trains. It refines a finished run, given as init.path.
defaults: [heads, _self_]
stages: [mask]
