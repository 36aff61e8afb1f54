"""A tiny random encoder, so that the heads can be trained in a second and without a download."""

import string

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from storyforest_models.encoder.transformer import TransformerEncoder

CHARACTERS = (
    string.ascii_lowercase
    + string.digits
    + ".,。，昨天今日在北京上海南发生地震火灾爆炸工人居民学受伤撤离晴朗气"
)


@pytest.fixture(scope="session")
def tiny_encoder_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *CHARACTERS, *(f"##{letter}" for letter in CHARACTERS[:36])]
    tokenizer = Tokenizer(
        models.WordPiece({piece: row for row, piece in enumerate(pieces)}, unk_token="[UNK]")
    )
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.save(str(folder / "tokenizer.json"))
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=16,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=32,
    )
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture
def tiny_encoder(tiny_encoder_folder, monkeypatch):
    """In float32, so that results can be compared closely."""
    monkeypatch.setattr(
        "storyforest_models.encoder.transformer._fastest_sound_precision", lambda _: torch.float32
    )
    return TransformerEncoder(str(tiny_encoder_folder), "cpu")
