"""Factorizing a sentence by its AMR graph, written in PENMAN notation."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import Stemmer

from storyforest_models import ModelError
from storyforest_models.wmd.factorization import Factorization, Tree, flat, present
from storyforest_models.wmd.words import spelling

MAX_NODES = 200

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[()/]|[^\s()/]+')
_SENSE_OR_ALIGNMENT = re.compile(r"(?<=[a-z])-\d\d+$|~[a-z.]*[\d,]+$")
_NAME_PART = re.compile(r"\d+(?:[.,:]\d+)+|[^\W_]+|^-$")
# Concepts that are not spelt like their words.
_SPELLINGS = {
    "-": "not no never t without nobody none",
    "i": "me my",
    "we": "us our",
    "you": "your",
    "he": "him his",
    "she": "her",
    "they": "them their",
    "person": "people",
    "man": "men",
    "woman": "women",
    "possible": "can could may might",
    "obligate": "must",
    "recommend": "should",
    "contrast": "but however",
    "cause": "because since so",
    "say": "said",
    "have": "has had",
    "1": "one",
}


@dataclass(eq=False)
class Node:
    concept: str
    children: list["Node"] = field(default_factory=list)


def from_amr(words: list[str], penman: str) -> Factorization:
    nodes = _as_tree(read_penman(penman))
    owners = _align(nodes, list(map(spelling, words)))
    if not owners:
        return flat(words)
    own: dict[Node, list[Tree]] = {node: [] for node in nodes}
    for leaf in range(len(words)):
        # A word without a concept is mostly an article, a preposition or an auxiliary: it leads the next.
        own[owners[min((place for place in owners if place >= leaf), default=max(owners))]].append(leaf)

    def subtree(node: Node) -> Tree:
        return present([own[node], *map(subtree, node.children)])

    return Factorization.of(words, subtree(nodes[0]))


def read_penman(penman: str) -> Node:
    """The graph's root, without edge labels. A node that has several parents is a child of each."""
    tokens = iter(_TOKEN.findall(penman))
    top = Node("")
    path, made = [top], []
    variables: dict[str, Node] = {}
    for token in tokens:
        if token == "(":
            variable, slash, concept = (next(tokens, "") for _ in range(3))
            if slash != "/":
                raise ModelError('A node of the AMR graph does not begin "(variable / concept".')
            made.append(variables.setdefault(variable, Node(concept)))
            path[-1].children.append(made[-1])
            path.append(made[-1])
        elif len(path) == 1:
            raise ModelError(f"The AMR graph has {token[:20]!r} outside its brackets.")
        elif token == ")":
            path.pop()
        elif not token.startswith(":"):
            path[-1].children.append(Node(token))
    if len(path) != 1 or len(top.children) != 1:
        raise ModelError("An AMR graph needs one root, and brackets that match.")
    # A variable may be used before it is defined.
    defined = set(made)
    for node in defined:
        node.children = [
            child if child in defined else variables.get(child.concept, child) for child in node.children
        ]
    return top.children[0]


def _as_tree(root: Node) -> list[Node]:
    """Breadth first. Only a node's shallowest copy would keep its words, so no other is made."""
    nodes = [root]
    for node in nodes:
        children, node.children = node.children, []
        for child in children:
            if len(nodes) < MAX_NODES and child not in nodes:
                node.children.append(child)
                nodes.append(child)
    return nodes


def _align(nodes: list[Node], words: list[str]) -> dict[int, Node]:
    """The concept of each word that has one. Surer matches go first, and then shallower concepts."""
    stem = Stemmer.Stemmer("english").stemWord
    matches: tuple[Callable[[str, str], bool], ...] = (
        lambda name, word: name == word or stem(name) == stem(word),
        lambda name, word: word in _SPELLINGS.get(name, "").split(),
        lambda name, word: len(name) >= 4 and word.startswith(name[:4]),
        # Strong verbs: "sit" and "sat".
        lambda name, word: len(name) > 2 and _consonants(name) == _consonants(word),
    )
    waiting = [
        (node, name)
        for node in nodes
        for name in _NAME_PART.findall(_SENSE_OR_ALIGNMENT.sub("", node.concept.lower()[:100]))
    ]
    owners: dict[int, Node] = {}
    for is_match in matches:
        for node, name in list(waiting):
            free = (leaf for leaf, word in enumerate(words) if leaf not in owners and is_match(name, word))
            if (leaf := next(free, None)) is not None:
                owners[leaf] = node
                waiting.remove((node, name))
    return owners


def _consonants(word: str) -> str:
    return word[:1] + re.sub("[aeiou]", "", word[1:])
