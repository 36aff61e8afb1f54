import pytest

from storyforest.analysis.clean_text import cleaned, shown_title
from storyforest.domain.article import Article
from tests.data import CASES
from tests.news import DAM, read_jsonl, received

FERRY = "Ferry runs aground off Pellwick"
COURIER = "Selby Cross and Fenland Evening Courier"


@pytest.fixture(scope="module")
def evidence(fast):
    analyser = fast.analyser

    def of(row):
        (analysis,) = analyser.analyse([received(row)])
        return analysis.terms, analysis.flags, analysis.vector, analysis.passages

    return of


@pytest.mark.parametrize(
    "row",
    [
        {"title": f"{FERRY} - {COURIER}", "source": COURIER},
        {"title": f"{FERRY} - {COURIER}", "text": f"{FERRY}\xa0\xa0{COURIER}", "source": "news.example"},
        {"title": f"{FERRY} | The {COURIER}", "source": COURIER.upper()},
        {"title": f"{FERRY} · Dunmarsh post", "source": "www.dunmarshpost.example"},
        {"title": f"{FERRY} (taz)", "source": "taz"},
        {"title": f"{FERRY} - Вести Пелвика", "source": "Вести Пелвика"},
        {"title": f"{COURIER} | {FERRY}", "source": COURIER},
        {"title": FERRY, "text": f"{FERRY} {COURIER}", "source": COURIER},
    ],
)
def test_a_publisher_in_the_headline_is_no_evidence(row, evidence):
    assert evidence(row) == evidence({"title": FERRY})
    assert shown_title(Article(**row)) == FERRY


@pytest.mark.parametrize(
    "form",
    [
        "Gulf crisis live: {}",
        "Varonia-Orlen War Live Updates: {}",
        "Live updates: {}",
        "LIVE: Gulf crisis: {}",
        "Gulf crisis latest: {}",
        "{} - as it happened",
        "{} – Gulf crisis live",
        "Gulf crisis live: {} (live updates) | Daily Post",
        "Liveblog zur Krise am Golf: {}",
        "Golf-Liveticker: {}",
        "EN DIRECT - Crise du Golfe : {}",
        "Crise du Golfe, en direct : {}",
        "Crisis del Golfo, en directo | {}",
        "海湾危机直播：{}",
        "【直播】{}",
    ],
)
def test_a_live_blogs_label_is_no_evidence(form):
    article = Article(title=form.format(FERRY))
    assert cleaned(article).title.strip() == shown_title(article) == FERRY


@pytest.mark.parametrize(
    "title",
    [
        "Where to live: ten towns with cheap homes",
        "Saturday Night Live: host walks off stage",
        "Wexcombe v Dunmarsh live: cup final score and team news",
        "Pellwick ferry rescue live: updates",
        "Live-fire drill closes Kessel Strait",
        "Courier (CRR) buys two rival papers",
        "Ferry news",
        "Editorial angers the mayor",
    ],
)
def test_a_headline_keeps_words_that_say_what_happened(title):
    assert cleaned(Article(title=title, text=DAM["text"], source="Courier")).title == title


def test_posts_of_one_live_blog_share_no_term(evidence):
    rows = read_jsonl(CASES / "live-blog-prefix.jsonl")[3:]
    first, second, third = (set(evidence(row)[0]) for row in rows)
    assert "kessel" in first and not (first & second or first & third or second & third)
    assert shown_title(Article(**rows[1])) == "Talks in Orlen end with a prisoner exchange"


@pytest.mark.parametrize(
    "title",
    ["News in brief", "LOCAL BRIEFS", "Police blotter for March 4, 2025", "Kurz notiert", "3月4日新闻简讯"],
)
def test_a_standing_headline_is_no_evidence(title, evidence):
    for row in read_jsonl(CASES / "standing-headline.jsonl"):
        assert evidence(row | {"title": title}) == evidence(row | {"title": ""})
        assert row["text"].startswith(shown_title(Article(**row | {"title": title})))
    assert shown_title(Article(title=title)) == title
