# One image for heads, CPU workers and GPU workers. From the project folder:
#   docker build -f cluster/Dockerfile -t skillqg .
FROM python:3.11-slim-bookworm

# KubeRay's probes use wget. The AWS launcher uses the others.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends openssh-client procps rsync wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 --shell /bin/bash ray \
    && install --directory --owner ray /opt/models

# Packages go in the system's Python: Ray starts from a login shell, which resets PATH.
# torch is most of the image, so it has a layer that outlives changes to the source.
# Its default build brings the CUDA libraries; TORCH_OPTIONS can name the index of another.
ARG TORCH_OPTIONS=""
RUN pip install --no-cache-dir $TORCH_OPTIONS "torch==2.13.0"

ARG EXTRAS=cluster,serve,train
COPY pyproject.toml README.md /tmp/source/
COPY skillqg /tmp/source/skillqg
# Ray's version is the manifests' rayVersion.
RUN pip install --no-cache-dir "/tmp/source[$EXTRAS]" "ray==2.61.0" && rm -rf /tmp/source

# A number, so that Kubernetes can tell that it is not root.
USER 1000
WORKDIR /home/ray

# New nodes start without downloads. MODELS adds to them, as in "--model paper" or "--all".
ARG MODELS=""
RUN HF_HOME=/tmp/cache XDG_CACHE_HOME=/tmp/cache skillqg download $MODELS -o /opt/models \
    && rm -rf /tmp/cache

# GKE mounts NVIDIA's driver under /usr/local/nvidia.
ENV SKILLQG_MODELS=/opt/models \
    RAY_USAGE_STATS_ENABLED=0 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64

CMD ["skillqg", "--help"]
