import json
import os
import zipfile
from pathlib import Path

import pytest

from nekohost.models import COMPANION, SavedModels, usage_key
from nekohost.models.saved_models import MAIN
from nekohost.support.errors import HostError
from nekohost.support.layout import Layout

FIRST_RELEASE = Path(__file__).parents[1] / "reliability" / "first_release.zip"
A = {"url": "https://a.invalid/v1", "model": "alpha", "key": "key-of-a"}
B = {"url": "https://b.invalid/v1", "model": "beta", "key": "key-of-b"}
USAGE = usage_key("feeds", "summary")


@pytest.fixture
def layout(tmp_path):
    return Layout(tmp_path)


def chosen(saved):
    return [saved.chosen_for(who).model for who in (COMPANION, USAGE)]


async def test_everyone_has_the_default_until_given_another_also_after_a_restart(layout):
    saved = SavedModels(layout)
    assert saved.chosen_for(COMPANION) is None
    first, second = await saved.add(A), await saved.add(B)
    assert chosen(saved) == ["alpha", "alpha"]
    await saved.set_default(second)
    await saved.choose(USAGE, first)
    assert chosen(SavedModels(layout)) == ["beta", "alpha"]
    await saved.remove(first)
    assert chosen(SavedModels(layout)) == ["beta", "beta"]
    assert "key-of-a" not in layout.models.read_text()


async def test_a_key_is_private_and_stays_with_its_server(layout):
    saved = SavedModels(layout)
    model_id = await saved.add(A | {"protocol": "gemini"})
    assert os.name == "nt" or layout.models.stat().st_mode & 0o077 == 0
    assert "key-of-a" not in f"{saved.get(model_id)} {saved.get(model_id).view()}"
    assert saved.preview(model_id, {"url": "https://a.invalid/v2"}).key == "key-of-a"
    moved = saved.preview(model_id, {"url": B["url"]})
    assert (moved.key, moved.protocol) == ("", "auto")


async def test_the_environment_names_the_default_and_its_key_goes_nowhere_else(layout, monkeypatch):
    other = await SavedModels(layout).add(B | {"key": ""})
    for variable, value in zip(("_URL", "", "_KEY"), A.values(), strict=True):
        monkeypatch.setenv(f"NEKOHOST_MODEL{variable}", value)
    saved = SavedModels(layout)
    await saved.change(MAIN, {"url": B["url"], "vision": False})
    await saved.choose(USAGE, other)
    assert (saved.chosen_for(COMPANION).url, saved.chosen_for(USAGE).key) == (A["url"], "")
    assert "key-of-a" not in layout.models.read_text()
    for attempt in (saved.remove(MAIN), saved.set_default(other)):
        with pytest.raises(HostError, match="NEKOHOST_MODEL_URL"):
            await attempt


async def test_a_key_saved_for_the_environments_server_goes_to_it_alone(layout, monkeypatch):
    await SavedModels(layout).change(MAIN, {"url": B["url"]})
    monkeypatch.setenv("NEKOHOST_MODEL_URL", A["url"])
    await SavedModels(layout).change(MAIN, {"key": "key-of-a"})
    assert SavedModels(layout).get(MAIN).key == "key-of-a"
    monkeypatch.setenv("NEKOHOST_MODEL_URL", B["url"])
    assert SavedModels(layout).get(MAIN).key == ""


async def test_the_first_releases_model_and_key_become_the_default(layout):
    with zipfile.ZipFile(FIRST_RELEASE) as archive:
        archive.extract("nekohost/companion.json", layout.root)
    old = json.loads(layout.companion.read_bytes())
    layout.companion.write_text(json.dumps(old | {"key": "old-key", "vision": False}))
    await SavedModels(layout).add(B)
    layout.companion.unlink()
    model = SavedModels(layout).chosen_for(COMPANION)
    assert (model.url, model.model) == (old["url"], old["model"])
    assert (model.key, model.vision) == ("old-key", False)


@pytest.mark.parametrize("text", ['{"format": 2}', "{", '{"models": {"a": {"url": 1}}}'])
async def test_a_file_that_cannot_be_read_is_named_and_left_alone(layout, text):
    layout.own.mkdir()
    layout.models.write_text(text)
    with pytest.raises(HostError, match=r"models\.json"):
        await SavedModels(layout).add(A)
    assert layout.models.read_text() == text


@pytest.mark.parametrize(
    "change", [{"url": "localhost:1"}, {"model": ""}, {"key": "ｓｋ"}, {"protocol": "smoke"}]
)
async def test_a_bad_field_is_named_and_nothing_is_saved(layout, change):
    with pytest.raises(HostError, match=next(iter(change))):
        await SavedModels(layout).add(A | change)
    assert not layout.models.exists()
