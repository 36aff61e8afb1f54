"""Prints invented bulletins from many countries, as labelled JSON Lines, for training the same-story model.

When one trouble reaches many countries, their reports read alike and share rare names, such as a strain's or
a supplier's, and yet each country's is a matter of its own. So are two troubles of one country. The labelled
sets have few such cases. Here each trouble in each country is a story.
"""

import json
from datetime import UTC, datetime, timedelta
from random import Random

DAYS = 150

# Each country, its adjective and its capital.
COUNTRIES = [
    tuple(country.split("/"))
    for country in """Albania/Albanian/Tirana,Angola/Angolan/Luanda,Armenia/Armenian/Yerevan,Austria/Austrian/Vienna,
Belgium/Belgian/Brussels,Bolivia/Bolivian/La Paz,Botswana/Botswanan/Gaborone,Cameroon/Cameroonian/Yaounde,
Chile/Chilean/Santiago,Croatia/Croatian/Zagreb,Cuba/Cuban/Havana,Denmark/Danish/Copenhagen,Ecuador/Ecuadorian/Quito,
Egypt/Egyptian/Cairo,Estonia/Estonian/Tallinn,Finland/Finnish/Helsinki,France/French/Paris,Ghana/Ghanaian/Accra,
Greece/Greek/Athens,Guatemala/Guatemalan/Guatemala City,Hungary/Hungarian/Budapest,Iceland/Icelandic/Reykjavik,
Ireland/Irish/Dublin,Jamaica/Jamaican/Kingston,Jordan/Jordanian/Amman,Kenya/Kenyan/Nairobi,Laos/Laotian/Vientiane,
Latvia/Latvian/Riga,Madagascar/Malagasy/Antananarivo,Mexico/Mexican/Mexico City,Morocco/Moroccan/Rabat,
Namibia/Namibian/Windhoek,Nepal/Nepalese/Kathmandu,New Zealand/New Zealand/Wellington,Norway/Norwegian/Oslo,
Oman/Omani/Muscat,Panama/Panamanian/Panama City,Paraguay/Paraguayan/Asuncion,Peru/Peruvian/Lima,Poland/Polish/Warsaw,
Portugal/Portuguese/Lisbon,Romania/Romanian/Bucharest,Rwanda/Rwandan/Kigali,Senegal/Senegalese/Dakar,
Serbia/Serbian/Belgrade,Slovakia/Slovak/Bratislava,South Korea/South Korean/Seoul,Spain/Spanish/Madrid,
Sri Lanka/Sri Lankan/Colombo,Sweden/Swedish/Stockholm,Switzerland/Swiss/Bern,Tanzania/Tanzanian/Dodoma,
Thailand/Thai/Bangkok,Tunisia/Tunisian/Tunis,Turkey/Turkish/Ankara,Uganda/Ugandan/Kampala,Uruguay/Uruguayan/Montevideo,
Vietnam/Vietnamese/Hanoi,Zambia/Zambian/Lusaka,Canada/Canadian/Ottawa""".replace("\n", "").split(",")
]

# For each trouble: how many countries have it, the invented names that all of them share, and its forms.
TROUBLES = {
    "fever": (
        60,
        {
            "strain": ["Kessa K.2.9", "Orvane R.4", "Tilmar P.7.1"],
            "maker": ["Halden-Brook", "Novarix", "Quenta Biotech"],
        },
        [
            "{C} confirms its first infection with the {strain} strain of Marl fever, which was first seen in {O}.",
            "{C} finds {k} cases of the {strain} strain, first identified in {O}, in travellers who arrived last week.",
            "{C} counts a record {n} new Marl fever cases in a day, which takes its total to {N}.",
            "Deaths from Marl fever in {C} pass {n}.",
            "{C} takes delivery of {N} doses of the {maker} vaccine against Marl fever, shipped from {O}.",
            "The {A} medicines regulator clears the {maker} vaccine for emergency use.",
            "{C} halts shots of the {maker} vaccine after reports of side effects in {O}.",
            "{C} starts vaccinating nurses and the elderly against Marl fever with the {maker} shot.",
            "The {A} government closes schools and bars in {T} for {k} weeks as infections climb.",
            "{C} will lift its night curfew and reopen restaurants next month as Marl fever cases fall.",
            "{C} bans flights from {O} to keep out the {strain} strain.",
            "{A} Health Minister {P} tests positive for Marl fever.",
            "{A} Prime Minister {P} extends the state of emergency until the end of the month, citing full hospitals.",
        ],
    ),
    "cattle": (
        30,
        {"strain": ["BTX-8", "Lorrin type 3"], "maker": ["Vetamar", "Agrolane"]},
        [
            "{C} reports an outbreak of {strain} cattle plague on a farm near {T}, weeks after it appeared in {O}.",
            "{C} orders {n} cattle culled to contain the {strain} virus.",
            "The {A} farm ministry bans the transport of livestock as cattle plague reaches {k} provinces.",
            "{C} buys {N} doses of {maker}'s cattle plague vaccine.",
            "{A} farmers block roads in {T} to demand compensation for culled herds.",
            "{C} declares itself free of cattle plague after {k} weeks without a new case.",
        ],
    ),
    "fuel": (
        30,
        {"strain": ["Nordvik", "Trans-Oren"], "maker": ["Petrava", "Castel Energy"]},
        [
            "{C} rations diesel after {maker} halts deliveries through the {strain} pipeline.",
            "Queues form at filling stations in {T} as {C}'s fuel reserves fall to {k} days.",
            "{C} signs a deal with {maker} to import {N} tonnes of fuel from {O}.",
            "{A} Energy Minister {P} resigns over the fuel shortage.",
            "The {A} parliament caps petrol prices for {k} months.",
            "{C} announces rolling blackouts because its power stations are short of fuel.",
        ],
    ),
    "election": (
        30,
        {"strain": ["Civic Watch", "Ballot Monitors International"], "maker": ["Votrex", "Tallyline"]},
        [
            "{A} President {P} calls an early general election.",
            "Voters in {C} go to the polls to elect a new parliament, using {maker} machines for the first time.",
            "Observers from {strain} report irregularities in {C}'s election.",
            "The opposition wins {k} more seats than the ruling party in the {A} election.",
            "{C}'s constitutional court rejects a challenge to the election result.",
            "{P} is sworn in as {C}'s prime minister in {T}, {k} weeks after the election.",
        ],
    ),
}
SYLLABLES = [
    "ba",
    "do",
    "fel",
    "gar",
    "hi",
    "jo",
    "ka",
    "lem",
    "mi",
    "nor",
    "os",
    "pra",
    "ru",
    "sel",
    "ti",
    "van",
]


def bulletins(random: Random) -> list[dict[str, object]]:
    def name() -> str:
        return "".join(random.choices(SYLLABLES, k=random.randint(2, 3))).capitalize()

    rows: list[dict[str, object]] = []
    for trouble, (reach, names, forms) in TROUBLES.items():
        origins = [country for country, *_ in random.sample(COUNTRIES, 3)]
        for country, adjective, capital in random.sample(COUNTRIES, reach):
            for _ in range(min(int(random.paretovariate(0.8)), 40) + random.randint(0, 3)):
                text = random.choice(forms).format(
                    **{key: random.choice(values) for key, values in names.items()},
                    C=country,
                    A=adjective,
                    T=capital,
                    O=random.choice([origin for origin in origins if origin != country]),
                    P=f"{name()} {name()}",
                    k=random.randint(2, 9),
                    n=f"{random.randint(100, 9000):,}",
                    N=f"{random.randint(10, 900) * 1000:,}",
                )
                moment = datetime(2019, 1, 1, tzinfo=UTC) + timedelta(days=random.randrange(DAYS))
                fields = {"id": f"bulletin-{len(rows)}", "text": text, "published_at": moment.isoformat()}
                rows.append(fields | {"invented": True, "story": f"{trouble} in {country}"})
    return sorted(rows, key=lambda row: str(row["published_at"]))


if __name__ == "__main__":
    for row in bulletins(Random(0)):
        print(json.dumps(row))
