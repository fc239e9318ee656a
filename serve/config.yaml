# For `serve deploy serve/config.yaml`. docs/serving.md describes every key under `args`.
#
# Every node needs skillqg[serve], and SKILLQG_API_KEY in the environment that Ray was started in.
# Without the key, the application refuses to start on any host but a loopback one.
proxy_location: EveryNode
http_options:
  host: 0.0.0.0
  port: 8000

applications:
  - name: skillqg
    route_prefix: /
    import_path: skillqg.serving.application:build
    args:
      models: {model: default}
      # Beyond this many requests and passages in progress, an ingress replica answers 429.
      max_pending: 512
      # Each deployment scales on its own. `min_replicas: 0` frees it when idle; `gpus: 1` moves it to a GPU.
      ingress: {min_replicas: 1, max_replicas: 2, cpus: 0.5}
      skills: {min_replicas: 1, max_replicas: 2, cpus: 1}
      generator: {min_replicas: 1, max_replicas: 8, cpus: 2}
      # Deployed only for a model that reads knowledge, such as `paper`.
      knowledge: {min_replicas: 1, max_replicas: 8, cpus: 2}
