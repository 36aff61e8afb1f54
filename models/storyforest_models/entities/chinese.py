"""Chinese names, from rjieba's tags. Its dictionary calls many ordinary words names, so they are checked."""

from storyforest_models.spans import ORGANISATION, PERSON, PLACE, Span

_SURNAMES = frozenset(
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许邓韩冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈"
    "钟姜崔谭陆范汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严欧莫孔向常汤康易"
    "乔赖文施洪辛柯庄朴习温章倪翟甘霍俞鲁葛聂殷耿岳詹庞兰樊牟萧傅柳邢梅涂祝纪盛童宁苗窦佟柴鹿关华薄栗蓝厉"
)
# Characters that spell foreign names.
_SOUNDS = frozenset("斯尔克特德拉普姆夫尼洛诺娃娜莉卡布伊奇基兹茨耶迪森逊顿登泽佩萨蒂肯恩默埃弗勒曼")
_PLACE_ENDINGS = tuple("省市县区镇乡村州路街岛湾港")
_PLACE_WORDS = frozenset(
    ("省", "市", "县", "区", "镇", "乡", "村", "州", "地区", "新区", "自治区", "机场", "大桥")
)
_ORGANISATION_ENDINGS = (
    *("公司", "集团", "大学", "学院", "中学", "小学", "医院", "法院", "检察院", "银行", "政府", "警方", "局"),
    *("委员会", "协会", "航空", "大使馆", "派出所", "支队", "大队", "部", "厅", "日报", "晚报", "电视台"),
)
# The dictionary has these, which are common in news, for people.
_PLACES = frozenset(
    (
        "乌克兰",
        "伊拉克",
        "立陶宛",
        "阿富汗",
        "阿根廷",
        "白俄罗斯",
        "哈尔滨",
        "莫斯科",
        "黎巴嫩",
        "基辅",
        "白宫",
        "马里",
    )
)
_ORGANISATIONS = frozenset(
    ("马航", "塔利班", "特斯拉", "哈马斯", "华为", "苏宁", "谷歌", "阿里", "高盛", "瓦格纳")
)
# And these for places.
_PEOPLE = frozenset(("普京", "安倍", "岸田"))
_NOT_NAMES = frozenset(
    (
        *(
            "高峰",
            "高潮",
            "高度",
            "高达",
            "高温",
            "高铁",
            "高架桥",
            "高速公路",
            "洪水",
            "洪灾",
            "洪峰",
            "黄金",
            "文明",
        ),
        *(
            "周年",
            "周一",
            "周二",
            "周三",
            "周四",
            "周五",
            "周六",
            "周日",
            "许可",
            "许可证",
            "陈述",
            "曾表示",
            "任性",
        ),
        *(
            "安全",
            "明星",
            "城市",
            "东西",
            "上市",
            "海域",
            "山体",
            "山洪",
            "沿海",
            "海外",
            "大陆",
            "内地",
            "山区",
        ),
        *(
            "城区",
            "市区",
            "景区",
            "河道",
            "河堤",
            "深度",
            "台风",
            "海啸",
            "五国",
            "两国",
            "多国",
            "外国",
            "中方",
            "美丽",
        ),
    )
)


def find_names(segments: list[tuple[str, str]]) -> list[Span]:
    """The names in a text, from all of its words with their rjieba tags."""
    names: list[Span] = []
    end = 0
    previous = ""
    for word, tag in segments:
        start, end = end, end + len(word)
        last = names[-1] if names and names[-1].end == start else None
        kind = _type_of(word, tag) if tag[0] == "n" and len(tag) > 1 and len(word) > 1 else None
        if last and last.type != PERSON and tag[0] in "nj" and word.endswith(_ORGANISATION_ENDINGS):
            names[-1] = Span(last.start, end, ORGANISATION)
        elif last and last.type == PLACE and word in _PLACE_WORDS:
            names[-1] = Span(last.start, end, PLACE)
        elif previous == "·" and word.isalpha() and names and names[-1].end == start - 1:
            names[-1] = Span(names[-1].start, end, PERSON)
        elif last and last.type == PERSON == kind and not _SOUNDS.isdisjoint(word):
            names[-1] = Span(last.start, end, PERSON)
        elif kind == PERSON and previous in _SOUNDS and not last:
            names.append(Span(start - 1, end, kind))  # rjieba cuts the first sound off a name that it lacks.
        elif kind:
            names.append(Span(start, end, kind))
        previous = word
    return names


def _type_of(word: str, tag: str) -> str | None:
    if word in _NOT_NAMES:
        return None
    if word in _PEOPLE:
        return PERSON
    if tag == "nt" or word in _ORGANISATIONS:
        return ORGANISATION
    if tag == "ns" or word in _PLACES:
        return PLACE
    if not tag.startswith("nr"):
        return None
    if len(word) > 2 and word.endswith(_PLACE_ENDINGS):
        return PLACE
    return PERSON if (word[0] in _SURNAMES and len(word) <= 3) or not _SOUNDS.isdisjoint(word) else None
