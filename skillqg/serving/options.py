"""What to serve, and on how much: the `args` of a Serve config."""

from typing import Self

from pydantic import Field, model_validator

from skillqg.options import ModelOptions
from skillqg.settings import Settings

APPLICATION = "skillqg"
# The deployments' names.
INGRESS, SKILLS, KNOWLEDGE, GENERATOR = "Ingress", "Skills", "Knowledge", "Generator"


class Scaling(Settings):
    """One deployment's replicas."""

    min_replicas: int = Field(1, ge=0)
    max_replicas: int = Field(1, ge=1)
    # What each replica reserves.
    cpus: float = Field(1, ge=0)
    gpus: float = Field(0, ge=0, le=1)
    # The cores that a replica computes on, if not those that it reserves.
    threads: int | None = Field(None, ge=1)
    # How long a replica must be spare before it is stopped.
    idle_seconds: float = Field(120, ge=0)

    @model_validator(mode="after")
    def _require_a_range(self) -> Self:
        if self.min_replicas > self.max_replicas:
            raise ValueError(
                f"min_replicas ({self.min_replicas}) is above max_replicas ({self.max_replicas})"
            )
        return self

    @property
    def cores(self) -> int:
        return self.threads or max(1, int(self.cpus))


class ServiceOptions(Settings):
    models: ModelOptions = ModelOptions()
    # Requests and passages in progress on one ingress replica. Beyond it, the answer is 429.
    max_pending: int = Field(128, ge=1)
    ingress: Scaling = Scaling()
    skills: Scaling = Scaling()
    knowledge: Scaling = Scaling()
    generator: Scaling = Scaling()

    @model_validator(mode="after")
    def _require_a_gpu_for_cuda(self) -> Self:
        if self.models.device == "cuda" and not self.generator.gpus:
            raise ValueError("the device is cuda, so give the generator a GPU with `gpus: 1`")
        return self
