"""`rgbz train`'s arguments as its checked settings."""

from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from rgbz import cli
from rgbz.commands.overrides import for_hydra
from rgbz.commands.train import Config


def settings_of(arguments: list[str]) -> Config:
    with initialize_config_dir(str(cli.CONF), version_base="1.3"):
        config = compose("train", [for_hydra(argument, sweep=False) for argument in arguments])
    return Config.model_validate(OmegaConf.to_container(config, resolve=True))
