import re
import tomllib

from storyforest.shells.web.pages.renderer import FOLDER, environment
from storyforest_models.category_names import CATEGORIES
from storyforest_models.subjects import MEDIA_TOPICS


def test_every_text_has_its_chinese_with_the_same_blanks():
    templates = environment("en")
    texts = {*CATEGORIES, *MEDIA_TOPICS.values()}
    for path in (FOLDER / "templates").iterdir():
        for _, _, found in templates.extract_translations(path.read_text("utf-8")):
            texts.add(found if isinstance(found, str) else found[0])
    chinese = tomllib.loads((FOLDER / "zh.toml").read_text("utf-8"))
    assert chinese.keys() == texts
    for english, text in chinese.items():
        assert sorted(re.findall(r"%\(\w+\)", text)) == sorted(re.findall(r"%\(\w+\)", english))
