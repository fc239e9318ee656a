"""The local cluster's nodes, as Ray's autoscaler starts them."""

import secrets
from typing import Any

from ray._private import ray_constants
from ray.autoscaler._private.fake_multi_node.node_provider import FakeMultiNodeProvider


class LocalNodes(FakeMultiNodeProvider):
    def _create_node_with_resources_and_labels(self, *arguments: Any) -> None:
        # In a shared folder, a new node would unpack a job's code over that of running workers.
        with self.lock:
            ray_constants.DEFAULT_RUNTIME_ENV_DIR_NAME = f"code-{secrets.token_hex(4)}"
            super()._create_node_with_resources_and_labels(*arguments)  # type: ignore[no-untyped-call]
