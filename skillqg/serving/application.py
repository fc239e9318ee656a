"""The Serve application: ingress → skills → generator, which calls knowledge if it reads any."""

from typing import Any

from ray import serve
from ray.serve.config import AutoscalingConfig
from ray.serve.context import _get_global_client
from ray.serve.handle import DeploymentHandle
from starlette.types import ASGIApp

from skillqg.batch.jobs import GenerateJob
from skillqg.engine.hardware import GPU_FACTOR
from skillqg.engine.memory import ALLOCATOR_ENVIRONMENT
from skillqg.models.folder import open_model
from skillqg.options import GenerateOptions, ModelOptions
from skillqg.serving.access import key_digest, require_key_for
from skillqg.serving.graph import Handles
from skillqg.serving.options import (
    GENERATOR,
    INGRESS,
    KNOWLEDGE,
    SKILLS,
    Scaling,
    ServiceOptions,
)
from skillqg.serving.replicas import GeneratorReplica, KnowledgeReplica, SkillsReplica
from skillqg.serving.web import web_app
from skillqg.stages.toolkit import pinned

# The passages that keep a core busy. A replica takes four times as many, to fill its next batches.
_PASSAGES_PER_CORE = 4
# Beside the work that an ingress counts itself: health checks, the page's files and refusals.
_LIGHT_REQUESTS = 64


def bound_address() -> tuple[str, int]:
    """Serve's own, which an earlier application or a config's default may have set."""
    client = _get_global_client()
    assert client is not None
    return client.http_config.host or "", client.http_config.port


@serve.ingress()
class Ingress:
    def __init__(
        self,
        options: ServiceOptions,
        digest: str | None,
        fewest_replicas: dict[str, int],
        skills: DeploymentHandle[Any],
        generator: DeploymentHandle[Any],
    ) -> None:
        require_key_for(bound_address()[0], digest)
        self._app = web_app(options, digest, Handles(skills, generator), fewest_replicas)

    def __serve_build_asgi_app__(self) -> ASGIApp:
        return self._app


def build(args: dict[str, Any]) -> serve.Application:
    """The `import_path` of a Serve config."""
    return application(ServiceOptions.checked(args, "the Serve config's args"))


def application(options: ServiceOptions) -> serve.Application:
    models = pinned(options.models)
    settings = GenerateJob(GenerateOptions()).check(models).info.knowledge
    open_model(models.skill_model, "skill-extractor")
    fewest_replicas = {}

    def bind(name: str, replica: type, scaling: Scaling, *arguments: object) -> serve.Application:
        fewest_replicas[name] = scaling.min_replicas
        target = _PASSAGES_PER_CORE * (GPU_FACTOR if scaling.gpus else scaling.cores)
        deployment = _deployment(name, replica, scaling, target, max_ongoing_requests=4 * target)
        return deployment.bind(_on_device(models, scaling), scaling.cores, *arguments)

    knowledge = settings and bind(KNOWLEDGE, KnowledgeReplica, options.knowledge, settings)
    skills = bind(SKILLS, SkillsReplica, options.skills)
    generator = bind(GENERATOR, GeneratorReplica, options.generator, knowledge)
    ingress = _deployment(
        INGRESS,
        Ingress,
        options.ingress,
        target=max(1, options.max_pending // 4),
        max_ongoing_requests=options.max_pending + _LIGHT_REQUESTS,
        # For a flood that outruns the ingress's own refusals.
        max_queued_requests=options.max_pending + _LIGHT_REQUESTS,
        backpressure_config={"status_code": 429, "retry_after_s": 5},
    )
    options = options.model_copy(update={"models": models})
    return ingress.bind(options, key_digest(), fewest_replicas, skills, generator)


def _on_device(models: ModelOptions, scaling: Scaling) -> ModelOptions:
    return models.model_copy(update={"device": "cuda" if scaling.gpus else "cpu"})


def _deployment(
    name: str, replica: type, scaling: Scaling, target: int, **settings: Any
) -> serve.Deployment:
    return serve.deployment(
        replica,
        name=name,
        autoscaling_config=AutoscalingConfig(
            min_replicas=scaling.min_replicas,
            max_replicas=scaling.max_replicas,
            # Even one that may scale to zero starts once, so that a broken model shows at once.
            initial_replicas=max(1, scaling.min_replicas),
            target_ongoing_requests=target,
            # Replicas report every ten seconds, and a new one takes about as long to load.
            look_back_period_s=15,
            upscale_delay_s=5,
            downscale_delay_s=scaling.idle_seconds,
        ),
        ray_actor_options={
            "num_cpus": scaling.cpus,
            "num_gpus": scaling.gpus,
            "runtime_env": {"env_vars": ALLOCATOR_ENVIRONMENT},
        },
        max_constructor_retry_count=3,
        **settings,
    )
