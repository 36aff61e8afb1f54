"""Prints an invented wire of recurring notices, as labelled JSON Lines, for training.

In the labelled sets, two texts that read alike are nearly always related. On a wire they seldom
are: hundreds of notices a day share a form and its jargon, and differ in a name and some figures.
Here each firm is a story, and each of its notices an event.
"""

import json
from datetime import UTC, datetime, timedelta
from random import Random
from string import Formatter

DAYS = 12
FIRMS = {"en": 1100, "zh": 350}

FORMS = {
    "en": [
        ("{F} {period} RESULTS", "EPS {x} vs {x}. Net {n} vs {n}. Rev {x} mn vs {x} mn. Note: {period} net incl. {n} usd {item}."),
        ("{F} posts {period} {result}", "{F} reported a {period} {result} of usd {x} mn, against usd {x} mn a year earlier, on rev of usd {x} mn. It cited {item} and {cause}."),
        ("{F} DECLARES {period} DIVIDEND", "Div {k} c/shr vs {k} c/shr prior. Payable {date}, holders of rec {date}."),
        ("{F} to sell {x} mn of {paper}", "{F} said it filed with the {agency} to offer usd {x} mn of {paper} due 20{k}, at a coupon of {x} pc. Proceeds are for {use}. {bank} is lead manager."),
        ("{bank} {moves} rating on {F}", "{bank} said it {moves} its rating on usd {x} mn of {F} {paper}, citing {cause} and {item}. The {trade} group is based in {city}."),
        ("{F} names {person} {post}", "{F} said its board named {person} {post}, effective {date}. The {city} {trade} company said the post was last held by {person}, who is retiring."),
        ("{F} to buy {G}", "{F} said it agreed in principle to acquire {G}, a {city} {trade} business, for usd {x} mn in cash and stock. The deal needs {agency} approval and should close by {date}."),
        ("{F} sells {trade} unit", "{F} said it completed the sale of its {trade} unit to {G} on undisclosed terms. The unit had rev of usd {x} mn. Proceeds go to {use}."),
        ("{F} wins {x} mn {trade} contract", "{F} said it received a usd {x} mn order from {G} for {trade} work in {city}. Deliveries start on {date}."),
        ("{F} to cut {n} jobs", "{F} said it will close its {city} {trade} plant and lay off {n} staff because of {cause}. It expects a {period} charge of usd {x} mn."),
        ("Investor group raises stake in {F}", "A group led by {person} told the {agency} that it holds {n} shrs of {F}, or {x} pc of the common stock, bought for investment purposes."),
        ("{F} SETS STOCK SPLIT", "{F} said its board declared a {k}-for-1 split, payable {date} to holders of rec {date}, subject to a vote at the annual meeting."),
        ("{F} files for creditor protection", "{F} said it filed for protection from creditors in {city}, listing debts of usd {x} mn. The {trade} company blamed {cause}, and is in talks with {bank}."),
        ("{F} launches {trade} product", "{F} said it introduced a new {trade} system priced at usd {n}, to ship from {date}. {person}, its {post}, said demand was firm despite {cause}."),
        ("{F} sees {period} {result}", "{F} expects a {period} {result} of about usd {x} mn owing to {cause}, {post} {person} told analysts in {city}. Rev should be near usd {x} mn."),
    ],
    "zh": [
        ("{F}：{period}净利润{x}亿元", "{F}公告，{period}实现营业收入{x}亿元，同比增长{x}%；归母净利润{x}亿元，同比增长{x}%。基本每股收益{x}元。"),
        ("{F}：股东拟减持不超{x}%股份", "{F}公告，股东{person}因自身资金需求，拟通过集中竞价方式减持不超过{n}股，占总股本的{x}%。"),
        ("{F}拟回购{x}亿元股份", "{F}发布公告称，拟以自有资金回购股份，金额不超过{x}亿元，价格不超过{x}元/股，用于员工持股计划。"),
        ("{F}中标{x}亿元{trade}项目", "{F}公告，公司收到{G}的中标通知书，中标{city}{trade}项目，金额{x}亿元，约占上年营业收入的{x}%。"),
        ("{F}：聘任{person}为{post}", "{F}公告，董事会同意聘任{person}为公司{post}，任期至本届董事会届满。原{post}因个人原因辞职。"),
        ("{F}拟收购{G}股权", "{F}公告，拟以{x}亿元现金收购{G}{k}%股权，标的公司位于{city}，主营{trade}业务。本次交易尚需股东大会审议。"),
    ],
}  # fmt: skip
WORDS = {
    "en": {
        "period": "Q1|Q2|Q3|Q4|H1|FY",
        "result": "profit|loss|net gain|operating loss",
        "item": "a tax credit|a writedown|asset sales|discontinued ops|restructuring costs",
        "cause": "weak demand|higher costs|currency swings|lower prices|new competition|strong orders",
        "paper": "notes|convertible bonds|debentures|preferred stock|commercial paper",
        "agency": "Securities Commission|Federal Markets Board|National Exchange",
        "use": "debt repayment|working capital|general corporate purposes|acquisitions",
        "bank": "Harlan Brothers|First Meridian Bank|Stroud Securities|Pell and Co|Norcross Ratings",
        "moves": "cuts|raises|affirms|reviews",
        "trade": "steel|software|oil|insurance|shipping|drug|food|mining|telecom|textile|chemical|retail",
        "city": "New York|Chicago|London|Toronto|Tokyo|Texas|California|Sydney|Frankfurt|Boston",
        "post": "chief executive|chairman|president|finance director",
        "prefix": "|||||American |United |First |General |Pacific |National ",
        "kind": "||| Industries| Group| Holdings| Systems| Energy| Financial| International",
        "suffix": " Inc| Corp| Ltd| Co| Plc",
        "given": "John|Mary|Robert|Susan|David|Anna|Peter|Laura",
    },
    "zh": {
        "period": "一季度|上半年|前三季度|全年",
        "trade": "光伏|芯片|医药|物流|环保|储能|软件|化工",
        "city": "上海|深圳|江苏|浙江|四川|山东|湖北",
        "post": "总经理|财务总监|董事会秘书|副总裁",
        "kind": "股份|科技|集团|电子|能源|生物|实业",
        "given": "王|李|张|刘|陈|杨",
    },
}
SYLLABLES = {
    "en": "al ber cor dan el fen gal hol ix jor kel lum mar nov or pex quin ros sil tor ul ven wex zar",
    "zh": "华 瑞 泰 宏 鑫 恒 润 达 晶 联 盛 康 源 博 凯 腾 宇 嘉 信 航 德 隆 森 硕 锦 辰",
}

random = Random(0)


def pick(lang: str, slot: str) -> str:
    return random.choice(WORDS[lang][slot].split("|"))


def coin(lang: str, syllables: int) -> str:
    return "".join(random.choices(SYLLABLES[lang].split(), k=syllables)).capitalize()


def firm(lang: str) -> str:
    if lang == "zh":
        return coin(lang, 2) + pick(lang, "kind")
    return pick(lang, "prefix") + coin(lang, 3) + pick(lang, "kind") + pick(lang, "suffix")


def value(lang: str, slot: str) -> str:
    match slot:
        case "x":
            return f"{random.uniform(0.5, 60):.{random.randint(0, 2)}f}"
        case "n":
            return f"{random.randint(2, 900) * random.choice((10, 1000)):,}"
        case "k":
            return str(random.randint(2, 45))
        case "date":
            return f"{random.choice(('March', 'April', 'May'))} {random.choice((1, 10, 15, 20, 30))}"
        case "G":
            return firm(lang)
        case "person":
            return pick(lang, "given") + (" " if lang == "en" else "") + coin(lang, 2)
    return pick(lang, slot)


def notice(lang: str, name: str) -> tuple[str, str]:
    """A slot has the headline's value the first time that the text uses it."""
    title, text = (list(Formatter().parse(form)) for form in random.choice(FORMS[lang]))
    headline = {slot: name if slot == "F" else value(lang, slot) for _, slot, *_ in title if slot}
    written = "".join(literal + headline.get(slot or "", "") for literal, slot, *_ in title)
    body = "".join(
        literal + ((slot and (headline.pop(slot, "") or value(lang, slot))) or "")
        for literal, slot, *_ in text
    )
    return written.upper() if random.random() < 0.5 else written, body


def main() -> None:
    for lang, firms in FIRMS.items():
        for number, name in enumerate(dict.fromkeys(firm(lang) for _ in range(firms))):
            story = f"{lang}-{number}"
            for count in range(random.choice((1, 1, 1, 1, 2, 3))):
                time = datetime(2024, 3, 1, tzinfo=UTC) + timedelta(days=random.uniform(0, DAYS))
                title, text = notice(lang, name)
                # Some notices are flashed as a headline first.
                for body in ("", text) if random.random() < 0.15 else (text,):
                    time += timedelta(minutes=random.uniform(1, 60))
                    event = f"{story}-{count}"
                    row = {"id": f"{event}-{len(body)}", "title": title, "text": body, "invented": True}
                    labels = {
                        "published_at": time.isoformat(timespec="seconds"),
                        "event": event,
                        "story": story,
                    }
                    print(json.dumps(row | labels, ensure_ascii=False))


if __name__ == "__main__":
    main()
