"""Prints invented headlines about prominent names, as labelled JSON Lines, for training the same-story model.

A large firm or a minister is in the news for several things at once. Those share a name and nothing else, and
each has developments of its own over weeks. Here each affair of each firm or person is a story.
"""

import json
from datetime import UTC, datetime, timedelta
from random import Random
from string import Formatter

DAYS = 240

# An affair's developments, in order. A is the firm or person. The other slots are the affair's own.
AFFAIRS = {
    "firm": [
        [
            "{A} recalls {n} {product} over fire risk",
            "{A} knew of {product} fire fault for years, memo shows",
            "Owners sue {A} over burning {product}",
            "{A} widens recall of {product}",
            "{A} settles {product} fire lawsuits for {k} million",
        ],
        [
            "{A} in talks to buy {G}",
            "{A} agrees {k} billion takeover of {G}",
            "{G} shareholders back sale to {A}",
            "Regulators clear {A}'s purchase of {G}",
            "{A} completes {G} deal",
        ],
        [
            "Workers at {A}'s {T} plant vote to strike",
            "Strike halts {A} factory in {T}",
            "{A} and union resume pay talks as walkout enters second week",
            "{A} staff end {T} strike after {k}% pay offer",
        ],
        [
            "Hackers steal data of {k} million {A} customers",
            "{A} tells users to change passwords after breach",
            "Senators question {A} over customer data theft",
            "Man charged over {A} hack",
        ],
        [
            "{A} chief executive {P} to step down",
            "{A} begins search for successor to {P}",
            "{A} names {Q} as new chief executive",
            "{Q} takes over at {A} with pledge to cut costs",
        ],
        [
            "{A} to build {k} billion campus in {T}",
            "{T} residents oppose tax breaks for {A} campus",
            "{T} council approves {A}'s building plan",
            "{A} breaks ground in {T}",
        ],
        [
            "{G} sues {A} over {tech} patents",
            "Patent trial of {G} against {A} opens",
            "Jury orders {A} to pay {G} {k} million",
            "{A} to appeal {tech} patent verdict",
        ],
        [
            "Leak shows {A}'s new {X} {gadget}",
            "{A} unveils the {X} {gadget}",
            "{A} {X} goes on sale to long queues",
            "Review: {A}'s {X} is the best {gadget} yet",
            "{A} cuts price of {X} as sales slow",
        ],
        [
            "{A} to cut {n} jobs",
            "{A} layoffs will fall mostly on sales staff, memo says",
            "Unions protest against job cuts at {A}",
            "{A} begins first round of layoffs",
        ],
        [
            "{A} accused of dodging tax through {C} unit",
            "{C} opens inquiry into {A}'s tax deal",
            "{A} told to repay {k} million in back taxes",
            "{A} pays tax bill in {C} under protest",
        ],
        [
            "{A} services go down for millions",
            "{A} blames outage on faulty software update",
            "{A} offers refunds after day-long outage",
        ],
        [
            "{A} signs {k}-year sponsorship of {T} United",
            "Fans angry as {A} renames {T} United's stadium",
            "{A} drops plan to rename {T} stadium",
        ],
        [
            "Former manager {P} accuses {A} of harassment cover-up",
            "{A} orders outside review of harassment claims",
            "{A} fires {k} staff after harassment inquiry",
        ],
        [
            "{A} to spin off its {tech} business",
            "{A} files to list {tech} unit",
            "{A}'s {tech} arm jumps in market debut",
        ],
        [
            "{C} blocks {A}'s app",
            "{A} asks {C} court to lift ban on its app",
            "{A} app back online in {C} after court ruling",
        ],
        [
            "Chemical spill at {A} site poisons river near {T}",
            "{T} told not to drink tap water after {A} spill",
            "{A} pleads guilty over {T} river pollution",
        ],
        [
            "Investor {P} builds stake in {A}, demands buyback",
            "{A} rejects {P}'s call for board seats",
            "{A} and activist {P} reach truce",
        ],
        ["{A} quarterly profit beats forecasts"],
        ["{A} donates {k} million to schools in {T}"],
        ["{A} redesigns its logo"],
        ["{A} opens first store in {C}"],
        ["{A} tops list of best places to work"],
        ["{A} raises {k} billion in bond sale"],
    ],
    "person": [
        [
            "{A} proposes raising pension age to {age}",
            "Unions call strike against {A}'s pension plan",
            "{A} softens pension reform",
            "Parliament passes {A}'s pension bill",
        ],
        [
            "{A} to visit {C} next month",
            "{A} arrives in {C} for trade talks",
            "{A} signs trade pact at end of {C} trip",
        ],
        [
            "{A} accused of taking gifts from {G}",
            "{A} denies wrongdoing over {G} gifts",
            "Ethics panel opens inquiry into {A}'s ties to {G}",
            "Panel reprimands {A} over undeclared gifts",
        ],
        [
            "{A} taken to hospital with chest pains",
            "{A} has heart surgery",
            "{A} leaves hospital and will rest for a month",
        ],
        [
            "{A} nominates {P} to top court",
            "{A}'s court pick {P} faces hard questions at hearing",
            "Senate confirms {P}, in win for {A}",
        ],
        [
            "{A} vows to veto highway bill",
            "{A} vetoes road spending bill",
            "Lawmakers override {A}'s highway veto",
        ],
        [
            "{A} sacks defence chief {P}",
            "Ousted general {P} hits back at {A}",
            "{A} appoints {Q} to lead the armed forces",
        ],
        [
            "{A} tours flooded {T}",
            "{A} pledges {k} million for {T} flood victims",
            "{T} flood aid promised by {A} has not arrived, mayor says",
        ],
        [
            "{A} orders cap on rents",
            "Landlords sue to stop {A}'s rent cap",
            "Judge strikes down {A}'s rent controls",
        ],
        ["{A} to publish memoir"],
        ["{A} congratulates national team on cup win"],
        ["{A} attends funeral of {P}"],
        ["{A} says inflation is under control"],
    ],
}
NAMES = {"firm": 45, "person": 20}
CHOICES = {
    "product": ["heaters", "laptops", "scooters", "dryers", "chargers"],
    "gadget": ["phone", "tablet", "watch", "console", "camera"],
    "tech": ["battery", "chip", "video", "payments", "mapping"],
    "T": ["Leeds", "Ohio", "Lyon", "Osaka", "Denver", "Porto", "Turin", "Perth", "Austin", "Cork"],
    "C": ["Brazil", "India", "Ireland", "Turkey", "Kenya", "Japan", "Mexico", "Poland"],
    "age": ["64", "66", "67"],
}
SYLLABLES = [
    "bel",
    "cor",
    "da",
    "fen",
    "gro",
    "hal",
    "is",
    "kor",
    "lu",
    "mar",
    "nex",
    "ol",
    "pen",
    "ra",
    "sto",
    "ver",
]

random = Random(0)


def coin() -> str:
    return "".join(random.choices(SYLLABLES, k=random.randint(2, 3))).capitalize()


def value(slot: str) -> str:
    if slot in CHOICES:
        return random.choice(CHOICES[slot])
    if slot in "PQ":
        return f"{coin()} {coin()}"
    return {"k": str(random.randint(2, 90)), "n": f"{random.randint(2, 90) * 1000:,}"}.get(slot) or coin()


def headlines() -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for kind, affairs in AFFAIRS.items():
        for _ in range(NAMES[kind]):
            name = coin()
            for number, forms in enumerate(random.sample(affairs, random.randint(3, 7))):
                slots = sorted({slot for form in forms for _, slot, *_ in Formatter().parse(form) if slot})
                values = {slot: value(slot) for slot in slots} | {"A": name}
                moment = datetime(2022, 1, 1, tzinfo=UTC) + timedelta(days=random.uniform(0, DAYS))
                for form in [form for form in forms if random.random() < 0.85]:
                    moment += timedelta(days=random.expovariate(1 / 12))
                    fields = {"id": f"affair-{len(rows)}", "title": form.format(**values), "invented": True}
                    rows.append(
                        fields
                        | {"published_at": moment.isoformat(timespec="seconds"), "story": f"{name} {number}"}
                    )
    return sorted(rows, key=lambda row: str(row["published_at"]))


if __name__ == "__main__":
    for row in headlines():
        print(json.dumps(row))
