# The HTTP service, at skillqg-api-serve-svc:8000. Set the image, and create the Secret skillqg-api.
apiVersion: ray.io/v1
kind: RayService
metadata: {name: skillqg-api, namespace: skillqg}
spec:
  # The same as serve/config.yaml.
  serveConfigV2: |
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
          max_pending: 512
          ingress: {min_replicas: 1, max_replicas: 2, cpus: 0.5}
          skills: {min_replicas: 1, max_replicas: 2, cpus: 1}
          generator: {min_replicas: 1, max_replicas: 8, cpus: 2}
          knowledge: {min_replicas: 1, max_replicas: 8, cpus: 2}
  excludeHeadPodFromServeSvc: true

  rayClusterConfig:
    rayVersion: "2.61.0"
    # The operator makes a random token, keeps it in a Secret and gives it to every Ray container.
    authOptions: {mode: token}
    enableInTreeAutoscaling: true
    autoscalerOptions: {version: v2, idleTimeoutSeconds: 120}

    headGroupSpec:
      serviceType: ClusterIP
      rayStartParams: {num-cpus: "0", object-store-memory: "500000000"}
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
        spec:
          serviceAccountName: skillqg
          securityContext: &unprivileged
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          # The cluster ends with its head, so that stays off spot nodes.
          affinity: &on-demand
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions:
                      - {key: karpenter.sh/capacity-type, operator: NotIn, values: [spot]}
                      - {key: eks.amazonaws.com/capacityType, operator: NotIn, values: [SPOT]}
                      - {key: cloud.google.com/gke-spot, operator: DoesNotExist}
          containers:
            - name: ray
              image: &image registry.example.com/skillqg:latest
              # AWS_* variables, for an S3 that the service account cannot reach.
              envFrom: &s3
                - secretRef: {name: skillqg-s3, optional: true}
              env: &key
                - name: SKILLQG_API_KEY
                  valueFrom:
                    secretKeyRef: {name: skillqg-api, key: key}
              resources:
                requests: {cpu: "2", memory: 6Gi}
                limits: {memory: 6Gi}

    workerGroupSpecs:
      # One pod holds a replica of each deployment. A lost pod fails its requests, so no spot nodes.
      - groupName: cpu
        replicas: 1
        minReplicas: 1
        maxReplicas: 8
        rayStartParams: {num-cpus: "6", object-store-memory: "500000000"}
        template:
          spec:
            serviceAccountName: skillqg
            # Only the head's autoscaler talks to Kubernetes.
            automountServiceAccountToken: false
            securityContext: *unprivileged
            affinity: *on-demand
            containers:
              - name: ray
                image: *image
                envFrom: *s3
                env: *key
                resources:
                  requests: {cpu: "6", memory: 16Gi}
                  limits: {memory: 16Gi}

      # Idle until a deployment above is given `gpus`.
      - groupName: gpu
        minReplicas: 0
        maxReplicas: 8
        rayStartParams: {num-cpus: "3", object-store-memory: "500000000"}
        template:
          spec:
            serviceAccountName: skillqg
            automountServiceAccountToken: false
            securityContext: *unprivileged
            affinity: *on-demand
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: ray
                image: *image
                envFrom: *s3
                env: *key
                resources:
                  requests: {cpu: "3", memory: 12Gi, nvidia.com/gpu: 1}
                  limits: {memory: 12Gi, nvidia.com/gpu: 1}
