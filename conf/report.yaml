# Compare finished runs: paired differences with 95% intervals, curves, errors and worst images.
#
#   rgbz train -m data=rgb_real,rgb_mixed seed=0,1,2 data.real.path=my_photos
#   rgbz report runs=outputs/train
#   rgbz report runs=outputs/train baseline='{data:rgb_mixed}'
defaults:
  - logger: none # logger=wandb also logs the report, as the end of a sweep does
  - _self_

# A folder with runs anywhere below it: the out= of `rgbz train`.
runs: outputs/train

# The value of a setting that its others are compared against. By default, the first that was run.
baseline: null

# Gets report.html, comparisons.csv, results.csv and tables/.
out: outputs/report
