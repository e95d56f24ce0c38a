"""Small random encoders, built on the spot."""

import shutil
from pathlib import Path

import torch
import transformers
from helpers import SAMPLE, SAMPLE_BRAT
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

KINDS = ("wordpiece", "bpe", "sentencepiece")
SPECIAL = {
    "cls_token": "<s>",
    "pad_token": "<pad>",
    "sep_token": "</s>",
    "unk_token": "<unk>",
    "mask_token": "<mask>",
}
WINDOW = 64


def build_encoder(folder, kind):
    shared = {"vocab_size": 900, "special_tokens": list(SPECIAL.values()), "show_progress": False}
    if kind == "wordpiece":
        # Its trainer breaks ties at random, and the tests must not vary.
        words = sorted({w for w, _ in pre_tokenizers.BertPreTokenizer().pre_tokenize_str(" ".join(_lines()))})
        letters = sorted(set("".join(words)))
        pieces = dict.fromkeys(
            [*SPECIAL.values(), *letters, *(f"##{c}" for c in letters), *(w for w in words if len(w) < 11)]
        )
        core = Tokenizer(models.WordPiece({piece: n for n, piece in enumerate(pieces)}, unk_token="<unk>"))
        core.pre_tokenizer, core.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
    elif kind == "bpe":
        core = Tokenizer(models.BPE())
        core.pre_tokenizer, core.decoder = (
            pre_tokenizers.ByteLevel(add_prefix_space=False),
            decoders.ByteLevel(),
        )
        core.train_from_iterator(
            _lines(), trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **shared)
        )
    else:
        core = Tokenizer(models.Unigram())
        core.pre_tokenizer, core.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
        core.train_from_iterator(_lines(), trainers.UnigramTrainer(unk_token="<unk>", **shared))
    core.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    transformers.PreTrainedTokenizerFast(tokenizer_object=core, **SPECIAL).save_pretrained(folder)

    torch.manual_seed(0)
    family = "Bert" if kind == "wordpiece" else "Roberta"
    config = getattr(transformers, f"{family}Config")(
        vocab_size=core.get_vocab_size(),
        hidden_size=48,
        num_hidden_layers=2,
        num_attention_heads=4,
        intermediate_size=96,
        max_position_embeddings=WINDOW,
        initializer_range=0.1,
        hidden_dropout_prob=0.02,
        attention_probs_dropout_prob=0.0,
        pad_token_id=1,
    )
    getattr(transformers, f"{family}ForMaskedLM")(config).save_pretrained(folder)
    return folder


def build_family(folder, family, like):
    """A model of another family, with the tokeniser of the encoder `like`."""
    common = {"hidden_size": 48, "num_hidden_layers": 1, "num_attention_heads": 4}
    as_bert = common | {"intermediate_size": 96, "max_position_embeddings": WINDOW}
    sizes = {
        "bart": common | {"decoder_layers": 1, "decoder_attention_heads": 4},
        "funnel": {"d_model": 48, "block_sizes": [1, 1], "d_inner": 96, "architectures": ["FunnelModel"]},
        "longformer": as_bert | {"attention_window": 8},
        "mobilebert": as_bert | {"embedding_size": 16, "intra_bottleneck_size": 16},
        "xlnet": {"d_model": 48, "n_layer": 2, "n_head": 4, "d_inner": 96},
    }.get(family, as_bert)
    words = transformers.AutoConfig.from_pretrained(like).vocab_size
    config = transformers.AutoConfig.for_model(
        family, vocab_size=words, pad_token_id=1, initializer_range=0.1, **sizes
    )
    torch.manual_seed(0)
    has_head = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    auto_class = transformers.AutoModelForMaskedLM if has_head else transformers.AutoModel
    auto_class.from_config(config).save_pretrained(folder)
    for file in Path(like).glob("tokenizer*"):
        shutil.copy(file, folder)
    return str(folder)


def _lines():
    cases = (SAMPLE / "train.pubtator").read_text("utf-8").splitlines()
    sentences = (SAMPLE_BRAT / "train.txt").read_text("utf-8").splitlines()
    return [line.partition("|t|")[2] for line in cases if "|t|" in line] + sentences + ["bacilo"]
