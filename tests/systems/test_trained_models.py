"""A trained neural model in use: its precision, and what the cache keeps of it."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import linked
from neural_cases import BACILLUS, FEW, neural_system, strict_f1

import harness
from systems.text.sentences import sentences_of

torch = pytest.importorskip("torch", reason="needs the neural extra")

from safetensors.torch import load_file  # noqa: E402

from systems.neural.encoder import Encoder  # noqa: E402


@pytest.mark.parametrize(
    ("has_bfloat16", "settings", "expected"),
    [
        (True, {}, ("bfloat16", "bfloat16")),
        (True, {"mixed_precision": False}, ("full", "bfloat16")),
        (True, {"precision": "full"}, ("bfloat16", "full")),
        (False, {}, ("full", "full")),
    ],
)
def test_bfloat16_runs_where_the_hardware_has_it_and_the_record_says_so(
    has_bfloat16, settings, expected, tiny_encoders, monkeypatch
):
    seen, linear = set(), torch.nn.Linear.forward

    def watched(layer, inputs):
        outputs = linear(layer, inputs)
        if layer.out_features == 96:  # within the encoder
            seen.add((layer.training, "bfloat16" if outputs.dtype == torch.bfloat16 else "full"))
        return outputs

    monkeypatch.setattr(torch.nn.Linear, "forward", watched)
    monkeypatch.setattr(Encoder, "_trial_run", lambda *_: torch.zeros(48))
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"amx_bf16": has_bfloat16})
    settings = {"encoder": tiny_encoders["wordpiece"], "epochs": 1, "device": "cpu"} | settings
    for threshold in (0.5, 0.6):  # the second comes from the cache
        report = harness.run("sample", "joint", settings=settings | {"threshold": threshold})
        environment = report.tables[0].rows[0].record.environment
        assert (environment["training"], environment["prediction"]) == tuple(f"{p} on cpu" for p in expected)
    assert seen == {(True, expected[0]), (False, expected[1])}


def test_attention_over_a_long_text_trains_in_bfloat16_too(tiny_encoders, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"amx_bf16": True})
    config = Path(shutil.copytree(tiny_encoders["wordpiece"], "encoder"), "config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | {"attention_probs_dropout_prob": 0.1}))
    system = neural_system("joint", "encoder", epochs=1, device="cpu")
    with torch.profiler.profile(record_shapes=True) as profile:
        system.fit([linked("sin dolor " * 70 + "Urea 44 mg/dl", ("44 mg/dl", "Urea"))])
    products = [event for event in profile.events() if event.name == "aten::bmm"]
    assert {event.input_dtypes[0] for event in products} == {"c10::BFloat16"}
    assert not torch.backends.cuda.fp16_bf16_reduction_math_sdp_allowed()


def test_the_cache_keeps_only_what_trained_and_a_kept_model_is_whole_and_unrounded(tiny_encoders):
    encoder = shutil.copytree(tiny_encoders["wordpiece"], "encoder")
    settings = {"encoder": encoder, "epochs": 2, "frozen_layers": 1, "precision": "bfloat16"}
    harness.train("sample", "joint", "trained", settings=settings)
    harness.train("sample", "joint", "from-cache", settings=settings)
    (cached,) = Path("runs/models").glob("*/network")
    assert {path.name for path in cached.iterdir()} == {
        "heads.json",
        "heads.safetensors",
        "trained.safetensors",
    }
    assert all(key.startswith("encoder.layer.1.") for key in load_file(cached / "trained.safetensors"))

    shutil.rmtree(encoder)
    first, second = (
        load_file(f"{name}/system-1/network/model.safetensors") for name in ("trained", "from-cache")
    )
    torch.testing.assert_close(second, first, rtol=0, atol=0)
    weight = first["encoder.layer.1.output.dense.weight"]
    assert not torch.equal(weight, weight.bfloat16().float())
    assert harness.load_model("from-cache")([BACILLUS])[0].text == BACILLUS.text


def test_int8_agrees_and_does_not_depend_on_the_batch(tiny_encoders, tmp_path):
    full, fast = (
        neural_system("joint", tiny_encoders["wordpiece"], precision=precision)
        for precision in ("full", "int8")
    )
    full.fit(FEW)
    full.save(tmp_path)
    fast.load(tmp_path)
    assert strict_f1(fast, FEW) == 1
    encoder = fast.network.encoder
    pieces = encoder.split([sentence for document in FEW for sentence in sentences_of(document)])
    with torch.inference_mode():
        alone, length = encoder(pieces[:1])[0], len(pieces[0].ids)
        assert torch.equal(encoder(pieces)[0, :length], alone[:length])
        assert not torch.equal(full.network.encoder(pieces[:1])[0], alone)


def test_a_trained_model_serves_other_inputs_and_thresholds_from_the_cache(cli, tiny_encoders):
    def trains(*more):
        ran = cli(
            "run",
            "sample-brat",
            "joint",
            "--train-on",
            "train",
            "--set",
            f"encoder={tiny_encoders['bpe']}",
            "--set",
            "epochs=1",
            *more,
        )
        assert ran.status == 0, ran.err
        return "epoch 1 of 1" in ran.err

    assert [trains(), trains("--split", "test"), trains("--set", "threshold=0.2"), trains("--seed", 1)] == [
        True,
        False,
        False,
        True,
    ]
    with Path(tiny_encoders["bpe"], "config.json").open("a") as config:
        config.write("\n")
    assert trains()
