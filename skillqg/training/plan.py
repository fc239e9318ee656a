"""A recipe with its starting point resolved: all that a worker needs to build the model."""

from dataclasses import dataclass

from skillqg.errors import SkillQGError
from skillqg.models.folder import ModelFolder, ModelInfo, open_model
from skillqg.models.layouts import MAX_FIELD_TOKENS, MAX_KNOWLEDGE_TOKENS
from skillqg.models.lora import adapter_size, load_adapter, lowest_encoder_layer
from skillqg.models.pretrained import load_config
from skillqg.models.verifier import MAX_QUESTION_TOKENS
from skillqg.storage.s3 import SCHEME
from skillqg.training.recipe import Recipe

# Room beside a passage for a field, its cues and control tokens.
_RESERVED_TOKENS = {"generator": MAX_FIELD_TOKENS + 32, "verifier": MAX_QUESTION_TOKENS + 6}


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    weights: str
    earlier: ModelFolder | None

    @property
    def info(self) -> ModelInfo:
        recipe = self.recipe
        return ModelInfo(
            kind=recipe.kind,
            base=self.weights if recipe.lora else None,
            max_passage_tokens=recipe.max_passage_tokens,
            layout=recipe.layout,
            tasks=tuple(recipe.tasks) if recipe.kind == "generator" else (),
            knowledge=recipe.knowledge,
            ensemble=recipe.ensemble,
        )


def make_plan(recipe: Recipe) -> Plan:
    earlier = open_model(recipe.start_from, recipe.kind) if recipe.start_from else None
    weights = earlier.weights if earlier else str(recipe.base)
    # An adapter stores this name, and the copy of an S3 folder is on this node alone.
    if earlier and not earlier.info.base and str(recipe.start_from).startswith(SCHEME):
        weights = str(recipe.start_from)
    if earlier and earlier.info.base and recipe.lora:
        rank, alpha = adapter_size(earlier.path)
        lowest = lowest_encoder_layer(load_adapter(earlier.path))
        lora = recipe.lora
        if (lora.rank, lora.alpha) != (rank, alpha) or lora.first_encoder_layer > lowest:
            raise SkillQGError(
                f"{recipe.start_from}: to continue from this adapter, give lora the rank {rank}, "
                f"the alpha {alpha:g} and a first_encoder_layer of at most {lowest}"
            )
    positions = getattr(load_config(weights, recipe.kind), "max_position_embeddings", None)
    reserved = _RESERVED_TOKENS.get(recipe.kind, 2)
    reserved += MAX_KNOWLEDGE_TOKENS if recipe.knowledge else 0
    if positions and recipe.max_passage_tokens > (most := positions - reserved):
        raise SkillQGError(f"max_passage_tokens: {weights} allows at most {most}")
    return Plan(recipe, weights, earlier)
