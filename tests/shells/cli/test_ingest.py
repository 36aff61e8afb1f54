import json

import storyforest as package
from tests.commands import invoke
from tests.intake import samples
from tests.intake.samples import NEWS, saved
from tests.news import DAM, VOTE


def test_a_dry_run_shows_the_reading_and_stores_nothing(tmp_path):
    rows = [{"题": "青川县发生地震", "正文": NEWS[1]["text"], "发布时间": "2024/3/5 8:15", "版面": 1}]
    saved(tmp_path, "news.csv", samples.table(rows), "gb18030")
    arguments = ("ingest", "news.csv", "--dry-run", "--map", "title=题", "--timezone", "Asia/Shanghai")
    shown = invoke(*arguments, cwd=tmp_path).stdout
    for part in ("news.csv: CSV, gb18030", "title=题, text=正文", "metadata: 版面", "2024-03-05T00:15:00Z"):
        assert part in shown
    assert json.loads(invoke(*arguments, "--json", cwd=tmp_path).stdout)["title"] == "青川县发生地震"
    assert [file.name for file in tmp_path.iterdir()] == ["news.csv"]


def test_a_bad_file_is_an_error_only_if_it_was_named(tmp_path):
    files = saved(tmp_path, "a.rtf", "%PDF"), saved(tmp_path, "b.csv", samples.table(NEWS))
    assert "2 to read" in invoke("ingest", tmp_path, "--dry-run").stdout
    done = invoke("ingest", *files, "--dry-run", status=1)
    assert "2 to read" in done.stdout and "it is a PDF" in done.stderr


def test_a_folder_is_ingested_whole_and_a_second_time_changes_nothing(tmp_path, encoder):
    (folder := tmp_path / "in").mkdir()
    store = tmp_path / "news.db"

    def ingest():
        return invoke("ingest", folder, "--store", store, "--no-keep-text").stdout

    saved(folder, "monday.csv", samples.table([DAM | {"id": 1, "views": 1}]))
    saved(folder, "undated.txt", "The Selwick ferry is running again.")
    saved(folder, "feed.rss", samples.rss(NEWS))
    assert ingest() == "4 new, 0 known, 0 rejected\n"
    saved(folder, "monday.csv", samples.table([DAM | {"id": 1, "views": 2}]))
    saved(folder, "another.csv", samples.table([VOTE | {"id": 1}]))
    assert (ingest(), ingest()) == ("1 new, 3 known, 1 updated, 0 rejected\n", "0 new, 5 known, 0 rejected\n")
    with package.open(store) as forest:
        assert (forest.article(1).title, forest.article(1).text) == (DAM["title"], "")
