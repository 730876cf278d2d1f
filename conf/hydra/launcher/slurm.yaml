# A Slurm job for each job of a sweep. Change any key as hydra.launcher.KEY=, such as partition.
defaults: [submitit_slurm, _self_]
gpus_per_node: ${oc.select:trainer.devices,null} # only training takes any
cpus_per_task: 8
mem_gb: 32
timeout_min: 240
max_num_timeout: 20 # a job that runs out of time is queued again this often, and resumes
