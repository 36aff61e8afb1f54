import json

import pytest
from typer.testing import CliRunner

import storyforest
from storyforest.engine.settings import Settings
from storyforest.shells.cli.option_groups import with_settings
from storyforest.shells.cli.terminal import new_app
from storyforest_models.encoder import DEFAULT_ENCODER


def run(*flags, **variables):
    app = new_app("")

    @app.command()
    @with_settings("profile", "device", "models", "keep_text")
    def show(settings: Settings):
        print(settings.model_dump_json())

    return CliRunner().invoke(app, flags, env={f"STORYFOREST_{name}": it for name, it in variables.items()})


def test_a_flag_overrules_its_variable_and_that_the_default():
    done = run("--device", "cpu", DEVICE="cuda", KEEP_TEXT="false", PROFILE="fast", MODELS="")
    assert json.loads(done.stdout) == {
        "profile": "fast",
        "encoder": DEFAULT_ENCODER,
        "device": "cpu",
        "models": None,
        "tagger": None,
        "keep_text": False,
    }
    assert json.loads(run("--keep-text", KEEP_TEXT="false").stdout)["keep_text"] is True
    assert json.loads(run("--no-keep-text").stdout)["keep_text"] is False


def test_a_command_ignores_the_variable_of_an_option_that_it_lacks():
    assert Settings.model_validate_json(run(TAGGER="agged", ENCODER="other").stdout) == Settings()


def test_a_bad_variable_is_wrong_usage_and_is_named():
    done = run(DEVICE="tpu")
    assert done.exit_code == 2 and "STORYFOREST_DEVICE" in done.stderr and "'cuda'" in done.stderr


def test_open_obeys_its_arguments_and_no_variable(monkeypatch, tmp_path):
    for name, value in {"PROFILE": "deep", "KEEP_TEXT": "false", "DEVICE": "tpu"}.items():
        monkeypatch.setenv(f"STORYFOREST_{name}", value)
    with storyforest.open(tmp_path / "news.db", profile="fast") as forest:
        forest.add({"id": "a", "title": "Dam fails", "text": "The dam failed at night."})
        assert forest.article("a").text == "The dam failed at night."
    with pytest.raises(storyforest.StoryForestError, match="device"):
        storyforest.open(tmp_path / "news.db", device="tpu")
