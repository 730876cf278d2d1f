import re
from pathlib import Path

import pytest
from hydra import compose, initialize_config_dir
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given
from hypothesis import strategies as st

from rgbz.cli import CONF, main
from rgbz.commands.overrides import for_hydra


def composed(argument):
    with initialize_config_dir(str(CONF), version_base="1.3"):
        return compose("evaluate", [for_hydra(argument, sweep=False)])


@given(st.text("aé 0(),=:[]{}$\\'\"/*#", max_size=10).map("/{}".format))
def test_any_path_arrives_as_it_was_typed(path):
    assert composed(f"data.real.path={path}").data.real.path == path


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("'a b,c'", "a b,c"), ("007", "007"), ("null", None), ("~/x", f"{Path.home()}/x")],
)
def test_quotes_digits_null_and_home_mean_what_they_usually_do(typed, meant):
    assert composed(f"checkpoint={typed}").checkpoint == meant


@pytest.mark.parametrize("old", ["bird", "hot air", "pájaro", "no"])
def test_a_class_of_any_name_can_be_renamed(old):
    rename = composed(f"data.real.rename={{{old}:eagle,b:c}}").data.real.rename
    assert rename == {old: "eagle", "b": "c"}


def test_in_a_sweep_a_comma_lists_paths_unless_it_is_part_of_one(tmp_path):
    def values(argument):
        (parsed,) = OverridesParser.create().parse_overrides([for_hydra(argument, sweep=True)])
        return (
            [v.text for v in parsed.value().list] if parsed.is_sweep_override() else parsed.value()
        )

    (tmp_path / "a,b").mkdir()
    assert values(r"data.real.groups=^(\d{1,3})_") == r"^(\d{1,3})_"
    assert values("data.real.path=é (1),b") == ["é (1)", "b"]
    assert values(f"data.real.path={tmp_path}/a,b") == f"{tmp_path}/a,b"


@pytest.mark.parametrize("sweep", ["-m", "hydra/launcher=slurm"])
def test_a_sweeps_config_can_be_shown(sweep, capsys):
    pytest.importorskip("submitit")
    assert main(["train", sweep, "seed=7", "--cfg", "job"]) == 0
    assert "\nseed: 7\n" in capsys.readouterr().out


def test_the_version_is_the_installed_one(capsys):
    assert main(["--version"]) == 0
    assert re.fullmatch(r"rgbz \d+\.\d+\.\d+\n", capsys.readouterr().out)
