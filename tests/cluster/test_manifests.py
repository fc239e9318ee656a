"""The files in cluster/, before the validators of Kubernetes, Ray and the AWS client."""

import json
import os
import re
import secrets
import shlex
import shutil
import subprocess
import time
import tomllib
from contextlib import ExitStack

import pytest
import typer
import yaml
from packaging.requirements import Requirement

from skillqg.cli.main import app
from tests.conftest import ROOT
from tests.s3 import free_ports

CLUSTER = ROOT / "cluster"
CRDS = ROOT.parent / "shared" / "kuberay-crds"
SPEC_KEYS = {
    "ray-cluster.yaml": None,
    "ray-job.yaml": "rayClusterSpec",
    "ray-service.yaml": "rayClusterConfig",
}
each_manifest = pytest.mark.parametrize("name", SPEC_KEYS)


def read(name):
    return yaml.safe_load((CLUSTER / name).read_text())


def cluster_spec(name):
    spec = read(name)["spec"]
    return spec[SPEC_KEYS[name]] if SPEC_KEYS[name] else spec


def groups(name):
    spec = cluster_spec(name)
    return [spec["headGroupSpec"], *spec["workerGroupSpecs"]]


def container(group):
    return group["template"]["spec"]["containers"][0]


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    """Runs kubectl against an API server on loopback that has KubeRay's CRDs and our namespace."""
    if not all(map(shutil.which, ["kube-apiserver", "kubectl", "etcd", "openssl"])):
        pytest.skip("kube-apiserver, kubectl, etcd or openssl is not on PATH")
    if not CRDS.is_dir():
        pytest.skip("KubeRay's CRDs are not beside this checkout")
    folder, token = tmp_path_factory.mktemp("kubernetes"), secrets.token_hex(16)
    client, peer, api = free_ports(3)
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    subprocess.run(["openssl", "genrsa", "-out", "accounts.key"], cwd=folder, check=True)
    servers = [
        f"""etcd --data-dir=etcd --listen-peer-urls=http://127.0.0.1:{peer}
        --listen-client-urls=http://127.0.0.1:{client} --advertise-client-urls=http://127.0.0.1:{client}
        --initial-advertise-peer-urls=http://127.0.0.1:{peer} --initial-cluster=default=http://127.0.0.1:{peer}""",
        f"""kube-apiserver --etcd-servers=http://127.0.0.1:{client} --cert-dir=certificates
        --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={api}
        --endpoint-reconciler-type=none --service-cluster-ip-range=10.0.0.0/24
        --token-auth-file=tokens.csv --authorization-mode=RBAC --service-account-issuer=test
        --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key""",
    ]
    command = f"""kubectl --kubeconfig={os.devnull} --cache-dir=cache --server=https://127.0.0.1:{api}
        --certificate-authority=certificates/apiserver.crt --token={token}"""

    def run(*arguments, text=None):
        line = [*command.split(), *map(str, arguments)]
        return subprocess.run(line, input=text, cwd=folder, capture_output=True, text=True)

    def retry(*arguments):
        deadline = time.monotonic() + 120
        while (result := run(*arguments)).returncode:
            alive = all(process.poll() is None for process in processes)
            assert alive and time.monotonic() < deadline, result.stderr + log.read_text()[-2000:]
            time.sleep(0.5)

    log, processes = folder / "log", []
    with ExitStack() as stack:
        output = stack.enter_context(log.open("w"))
        for server in servers:
            process = subprocess.Popen(server.split(), cwd=folder, stdout=output, stderr=output)
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        retry("get", "--raw=/readyz")
        retry("create", "--validate=false", "-f", CRDS)
        retry("wait", "--for=condition=Established", "crd", "--all")
        retry("create", "-f", CLUSTER / "namespace.yaml")
        yield run


def try_creating(kubectl, text):
    return kubectl("create", "--dry-run=server", "--warnings-as-errors", "-f", "-", text=text)


def test_the_api_server_accepts_the_manifests(kubectl):
    result = try_creating(kubectl, "---\n".join((CLUSTER / name).read_text() for name in SPEC_KEYS))
    assert (result.returncode, result.stdout.count("created")) == (0, 3), result.stderr


def test_the_api_server_refuses_a_misspelt_field_in_each(kubectl):
    texts = [
        (CLUSTER / name).read_text().replace("maxReplicas", "maxReplica") for name in SPEC_KEYS
    ]
    result = try_creating(kubectl, "---\n".join(texts))
    assert result.returncode and not result.stdout
    assert len(re.findall(r'unknown field "\S+\[0\]\.maxReplica"', result.stderr)) == 3


def test_the_api_server_admits_the_pods_that_the_operator_would_make(kubectl):
    """The CRDs check a template's fields, but not a pod's rules or the namespace's policy."""
    templates = [group["template"] for name in SPEC_KEYS for group in groups(name)]
    pods = [
        {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": "ray", "namespace": "skillqg", **template.get("metadata", {})},
            "spec": template["spec"],
        }
        for template in templates
    ]
    result = try_creating(kubectl, "\n".join(map(json.dumps, pods)))
    assert (result.returncode, result.stdout.count("created")) == (0, 9), result.stderr


@each_manifest
def test_rays_autoscaler_reads_the_groups(name):
    from ray.autoscaler._private.kuberay.autoscaling_config import (
        _derive_autoscaling_config_from_ray_cr,
    )

    spec = cluster_spec(name)
    config = _derive_autoscaling_config_from_ray_cr({**read(name), "spec": spec})
    kinds = config["available_node_types"]
    assert spec["enableInTreeAutoscaling"]
    assert not kinds[config["head_node_type"]]["resources"].get("CPU")
    assert "GPU" not in kinds["cpu"]["resources"]
    assert (kinds["gpu"]["resources"]["GPU"], kinds["gpu"]["min_workers"]) == (1, 0)


@each_manifest
def test_ray_is_behind_a_token_and_inside_the_cluster(name):
    spec = cluster_spec(name)
    assert spec["authOptions"] == {"mode": "token"}
    assert spec["headGroupSpec"]["serviceType"] == "ClusterIP"
    assert not spec["headGroupSpec"].get("enableIngress")
    for group in groups(name):
        assert not group["template"]["spec"].get("hostNetwork")
        assert all("valueFrom" in variable for variable in container(group).get("env", ()))


def test_the_job_has_the_standing_clusters_shape_and_room_for_its_workers():
    assert cluster_spec("ray-job.yaml") == cluster_spec("ray-cluster.yaml")
    _, command, *arguments = shlex.split(read("ray-job.yaml")["spec"]["entrypoint"])
    generate = typer.main.get_command(app).commands[command]
    options = generate.make_context(command, arguments).params
    gpu = groups("ray-job.yaml")[-1]
    assert options["workers"] * options["gpus_per_worker"] <= gpu["maxReplicas"]
    assert 1 / options["gpus_per_worker"] < int(gpu["rayStartParams"]["num-cpus"])


def test_the_jobs_runtime_environment_is_one_that_ray_knows():
    from ray.runtime_env import RuntimeEnv

    values = yaml.safe_load(read("ray-job.yaml")["spec"]["runtimeEnvYAML"])
    # Ray takes an unknown key for a plugin's.
    assert set(values) <= RuntimeEnv.known_fields
    folder = RuntimeEnv(**values).env_vars()["SKILLQG_MODELS"]
    assert f"SKILLQG_MODELS={folder} " in (CLUSTER / "Dockerfile").read_text()


def test_the_service_runs_the_serve_config_with_a_key_from_a_secret():
    from ray.serve.schema import ServeDeploySchema

    values = yaml.safe_load(read("ray-service.yaml")["spec"]["serveConfigV2"])
    assert values == yaml.safe_load((ROOT / "serve" / "config.yaml").read_text())
    # Ray ignores keys that it does not know, so see that it kept them all.
    parsed = ServeDeploySchema.model_validate(values)
    assert parsed.model_dump(mode="json", exclude_unset=True) == values
    for group in groups("ray-service.yaml"):
        (variable,) = container(group)["env"]
        assert variable["name"] == "SKILLQG_API_KEY"
        assert not variable["valueFrom"]["secretKeyRef"].get("optional")


def test_the_services_pods_hold_its_replicas():
    (application,) = yaml.safe_load(read("ray-service.yaml")["spec"]["serveConfigV2"])[
        "applications"
    ]
    deployments = [each for each in application["args"].values() if "cpus" in str(each)]
    pods = groups("ray-service.yaml")[1]
    for replicas, count in [("min_replicas", "minReplicas"), ("max_replicas", "maxReplicas")]:
        needed = sum(each["cpus"] * each[replicas] for each in deployments)
        assert 0 < needed <= pods[count] * int(pods["rayStartParams"]["num-cpus"])


def test_rays_validator_accepts_the_launcher_file_and_refuses_a_misspelt_key():
    from jsonschema import ValidationError
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = prepare_config(read("aws.yaml"))
    validate_config(config)
    assert config["auth_mode"] == "token"
    assert "--dashboard-host=127.0.0.1" in config["head_start_ray_commands"][-1]
    assert not config["head_setup_commands"] + config["worker_setup_commands"]
    assert config["available_node_types"]["head"]["resources"] == {"CPU": 0}
    with pytest.raises(ValidationError, match="max_worker"):
        validate_config(config | {"max_worker": 1})


def test_the_launchers_nodes_are_requests_that_ec2_knows_and_only_workers_are_spot():
    """Ray passes `node_config` on unread. botocore has EC2's schema, and this sends nothing."""
    from botocore.exceptions import ParamValidationError
    from botocore.session import Session
    from botocore.validate import validate_parameters

    shape = Session().get_service_model("ec2").operation_model("RunInstances").input_shape
    for name, kind in read("aws.yaml")["available_node_types"].items():
        request = kind["node_config"] | {"MinCount": 1, "MaxCount": 1}
        validate_parameters(request, shape)
        assert request["InstanceType"] in shape.members["InstanceType"].enum
        assert (request.get("InstanceMarketOptions") == {"MarketType": "spot"}) == (name != "head")
    with pytest.raises(ParamValidationError):
        validate_parameters(request | {"InstanceTyp": "m7i.large"}, shape)


def test_the_image_agrees_with_the_project_and_the_manifests():
    dockerfile = (CLUSTER / "Dockerfile").read_text()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    allowed = {each.name: each.specifier for each in map(Requirement, project["dependencies"])}
    pinned = dict(re.findall(r'"(\w+)==([\d.]+)"', dockerfile))
    assert all(version in allowed[package] for package, version in pinned.items())
    assert {cluster_spec(name)["rayVersion"] for name in SPEC_KEYS} == {pinned["ray"]}
    extras = re.search(r"ARG EXTRAS=(.+)", dockerfile)[1].split(",")
    assert set(extras) <= set(project["optional-dependencies"])
    copied = {path for line in re.findall(r"COPY (.+) \S+", dockerfile) for path in line.split()}
    assert copied == set(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    assert all((ROOT / path).exists() for path in copied)
