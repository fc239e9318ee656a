"""Real architectures at a size that runs in milliseconds."""

import torch
import transformers

VOCABULARY = 24
END = 2


def loader_of(family):
    others = {
        "distilbert": transformers.AutoModel,
        "roberta": transformers.AutoModelForQuestionAnswering,
        "gpt2": transformers.AutoModelForCausalLM,
    }
    return others.get(family, transformers.AutoModelForSeq2SeqLM)


def tiny_config(family, vocabulary, **settings):
    if family == "bart":
        sizes = {"layers": 2, "attention_heads": 4, "ffn_dim": 64}
        sides = {f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in sizes.items()}
        return transformers.BartConfig(
            vocab_size=vocabulary, d_model=32, forced_eos_token_id=None, **sides, **settings
        )
    if family == "distilbert":
        return transformers.DistilBertConfig(
            vocab_size=vocabulary, dim=32, n_layers=2, n_heads=4, hidden_dim=64, **settings
        )
    if family == "roberta":
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
        return transformers.RobertaConfig(vocab_size=vocabulary, intermediate_size=64, **sizes)
    if family == "gpt2":
        return transformers.GPT2Config(
            vocab_size=vocabulary, n_embd=32, n_layer=2, n_head=4, bos_token_id=0, **settings
        )
    if family == "flan-t5":
        settings |= {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    return transformers.T5Config(
        vocab_size=vocabulary, d_model=32, d_kv=12, d_ff=64, num_layers=2, num_heads=4, **settings
    )


def random_model(family):
    """Weights large enough that the output depends on the input, and that sequences end."""
    torch.manual_seed(1)
    config = tiny_config(
        family, VOCABULARY, eos_token_id=END, pad_token_id=1, decoder_start_token_id=0
    )
    model = loader_of(family).from_config(config).eval()
    for name, parameter in model.named_parameters():
        if "norm" not in name and "ln_" not in name:
            parameter.data.normal_(std=0.3)
    if family == "flan-t5":
        model.lm_head.weight = torch.nn.Parameter(torch.randn(VOCABULARY, 32) * 0.3)
    if family == "gpt2":
        # Uneven gains, as in the real model.
        model.transformer.ln_f.weight.data[:2] = 3.0
        model.transformer.ln_f.bias.data.normal_(std=0.3)
    if family == "bart":
        model.final_logits_bias.normal_(std=0.1)
        model.final_logits_bias[0, END] = 1.5
    return model
