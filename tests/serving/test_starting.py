import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ray.serve.schema import ServeDeploySchema

from skillqg.errors import SkillQGError
from skillqg.options import ModelOptions
from skillqg.ray_runtime import Cluster
from skillqg.serving import application
from skillqg.serving.access import KEY_VARIABLE, is_loopback
from skillqg.serving.options import ServiceOptions
from skillqg.serving.running import Capacity, options_for
from tests.serving.conftest import CONFIG


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE, raising=False)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--host", "0.0.0.0"], "needs an API key; set SKILLQG_API_KEY"),
        (["--host", ""], "needs an API key"),
        (["--model", "nowhere"], "not a bundled model"),
        (["--min-replicas", 3, "--max-replicas", 2], "is above max_replicas"),
    ],
)
def test_mistakes_are_refused_before_ray_starts(skillqg, arguments, expected):
    assert expected in skillqg("serve", *arguments)[0]


def test_a_weak_key_and_a_taken_port_are_refused(skillqg, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another" in skillqg("serve", "--port", taken.getsockname()[1])[0]
    monkeypatch.setenv(KEY_VARIABLE, "secret")
    assert "at least 16" in skillqg("serve")[0]


def test_a_config_that_binds_every_address_needs_the_key(monkeypatch):
    host = ServeDeploySchema.model_validate(CONFIG).http_options.host
    monkeypatch.setattr(application, "bound_address", lambda: (host, 8000))
    with pytest.raises(SkillQGError, match="needs an API key"):
        application.Ingress.__wrapped__(ServiceOptions(), None, {}, None, None)


def test_a_misspelt_config_key_is_named():
    with pytest.raises(SkillQGError, match=r"generator: .* did you mean 'max_replicas'"):
        application.build({"generator": {"max_replica": 2}})


@given(st.ip_addresses(), st.sampled_from([".example", "x", " "]))
def test_only_loopback_addresses_count_as_local(address, ending):
    assert is_loopback(str(address)) == address.is_loopback
    assert not is_loopback(f"{address}{ending}")


@given(st.integers(1, 128), st.integers(0, 4), st.none() | st.integers(4, 8))
def test_replicas_share_a_machines_cores(cpus, fewest, most):
    cluster = Cluster(private=True, cpus=cpus, gpus=0)
    generator = options_for(cluster, ModelOptions(), Capacity(fewest, most)).generator
    assert generator.max_replicas >= max(1, fewest)
    assert generator.cores == 1 or generator.cores * generator.max_replicas <= cpus
    assert generator.cpus == generator.gpus == 0


def test_a_knowledge_model_shares_the_generators_gpu():
    cluster = Cluster(private=True, cpus=8, gpus=2)
    assert options_for(cluster, ModelOptions(), Capacity()).generator.gpus == 1
    shared = options_for(cluster, ModelOptions(model="paper"), Capacity())
    assert (shared.generator.gpus, shared.knowledge.gpus, shared.skills.gpus) == (0.5, 0.5, 0)
    assert shared.generator.max_replicas == 2
