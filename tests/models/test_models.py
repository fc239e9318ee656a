import shutil

import peft
import pytest
import torch
import transformers

from skillqg.engine.families import encoder_network
from skillqg.engine.hardware import Precision
from skillqg.errors import SkillQGError
from skillqg.models.folder import BUNDLED, INFO_FILE, bundled_names, open_model
from skillqg.models.layouts import load_layout
from skillqg.models.pretrained import load_merged, load_weights
from skillqg.models.tokenizer import Tokenizer
from skillqg.models.vocabulary import WordForms
from skillqg.skills import Skill
from skillqg.training.learner import Learner
from skillqg.training.plan import make_plan
from skillqg.training.recipe import Recipe
from tests.conftest import BASES
from tests.training.recipes import tiny_recipe

CONTROLS = "Type <pad> or </s> or <s> <mask> <extra_id_0> [SEP] [ANS] to end."


@pytest.mark.parametrize("base", BASES.values())
def test_text_never_becomes_a_control_token(base):
    tokenizer = Tokenizer(base)
    unknown = transformers.AutoTokenizer.from_pretrained(base).unk_token_id
    assert set(tokenizer.encode(CONTROLS)) & tokenizer.control <= {unknown}


def test_control_words_come_back_as_text(tokenizer):
    assert tokenizer.decode(tokenizer.encode(CONTROLS)) == CONTROLS


@pytest.mark.parametrize("name", ["encode-once", "paper"])
def test_text_cannot_forge_a_field(name):
    layout = load_layout(name, BASES["bart"])

    def separators(text):
        prompt = layout.ask(layout.tokenizer.encode(text), text, Skill.CREATE)
        return (prompt.context + prompt.prefix).count(layout.tokenizer.end)

    assert separators(CONTROLS) == separators("Plain.")


def test_a_word_brings_its_other_forms_to_the_shortlist(tokenizer):
    related = WordForms(tokenizer)(tokenizer.encode("marched"))
    assert {tokenizer.encode(word) for word in ("march", "March", "marching")} <= {
        (each,) for each in related
    }
    assert tokenizer.encode("refund")[0] in WordForms(tokenizer)(tokenizer.encode("Refunds"))
    assert tokenizer.encode("walk")[0] not in related


@pytest.mark.parametrize("family", ["distilbert", "roberta"])
def test_an_encoder_matches_transformers(tiny_bases, family):
    model = load_weights(str(tiny_bases[family]), "skill-extractor")
    passages = [(101, 7, 8, 9, 102), (101, 5, 102)]
    expected = torch.cat([model(torch.tensor([each])).last_hidden_state[0] for each in passages])
    torch.testing.assert_close(encoder_network(model).run(passages), expected)


def test_peft_reads_the_bundled_adapter_as_we_do():
    folder = open_model("default", "generator")
    theirs = peft.PeftModel.from_pretrained(load_weights(folder.weights, "generator"), folder.path)
    torch.testing.assert_close(
        load_merged(folder).state_dict(), theirs.merge_and_unload().state_dict()
    )


def test_bundled_models_fit_their_allowance():
    assert bundled_names() == "best default discourse paper question-skills skills verifier".split()
    assert sum(file.stat().st_size for file in BUNDLED.rglob("*")) < 48e6


def test_a_wrong_model_is_named(tmp_path):
    with pytest.raises(
        SkillQGError, match=r"defualt: not a bundled model \(best, default, .*, verifier\)"
    ):
        open_model("defualt", "generator")
    with pytest.raises(SkillQGError, match="this is a skill-extractor model"):
        open_model("skills", "generator")
    (tmp_path / INFO_FILE).write_text('{"format_version": 2}')
    with pytest.raises(SkillQGError, match="newer skillqg"):
        open_model(tmp_path, "generator")


def test_weights_that_would_give_wrong_results_are_refused(tiny_bases, tmp_path):
    with pytest.raises(SkillQGError, match="no such model folder"):
        load_weights(str(tmp_path / "gone"), "generator")
    load_weights(str(tiny_bases["distilbert"]), "skill-extractor").save_pretrained(tmp_path)
    with pytest.raises(SkillQGError, match=r"lacks weights that a verifier needs.*qa_outputs"):
        load_weights(str(tmp_path), "verifier")
    transformers.GPT2Config(scale_attn_by_inverse_layer_idx=True).save_pretrained(tmp_path)
    with pytest.raises(SkillQGError, match="scaled by layer"):
        load_weights(str(tmp_path), "language model")


def test_an_adapter_on_weights_from_s3_opens_on_another_machine(tiny_model, prefix, tmp_path):
    for file in tiny_model.iterdir():
        (prefix / file.name).upload(file)
    plan = make_plan(Recipe(**tiny_recipe(start_from=str(prefix))))
    Learner(plan, Precision.FP32).save(tmp_path / "adapter")
    shutil.rmtree(tmp_path / "cache")
    folder = open_model(tmp_path / "adapter", "generator")
    assert folder.info.base == str(prefix)
    assert load_merged(folder).config.model_type == "bart"
