# One run on a cluster of its own, which is deleted afterwards. Set the image and the bucket.
apiVersion: ray.io/v1
kind: RayJob
metadata: {name: skillqg-generate, namespace: skillqg}
spec:
  entrypoint: >-
    skillqg generate s3://YOUR-BUCKET/corpus/ -o s3://YOUR-BUCKET/questions/
    --address auto --device cuda --workers 16 --gpus-per-worker 0.5
  # The image's models. For others, name the prefix that `skillqg download -o` filled.
  runtimeEnvYAML: |
    env_vars:
      SKILLQG_MODELS: /opt/models
  # Each retry gets a new cluster, where the same command resumes from the finished shards.
  backoffLimit: 3
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600

  # The same as in ray-cluster.yaml.
  rayClusterSpec:
    rayVersion: "2.61.0"
    # The operator makes a random token, keeps it in a Secret and gives it to every Ray container.
    authOptions: {mode: token}
    enableInTreeAutoscaling: true
    autoscalerOptions: {version: v2, idleTimeoutSeconds: 120}

    headGroupSpec:
      serviceType: ClusterIP
      # No work lands on the head. It runs Ray's own processes and each job's driver.
      rayStartParams: {num-cpus: "0", object-store-memory: "2000000000"}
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
          affinity:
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
              # A driver needs about 4 GB, and temporary disk of three times the corpus's text.
              resources:
                requests: {cpu: "4", memory: 12Gi, ephemeral-storage: 64Gi}
                limits: {memory: 12Gi}

    workerGroupSpecs:
      - groupName: cpu
        minReplicas: 0
        maxReplicas: 32
        rayStartParams: {num-cpus: "4", object-store-memory: "2000000000"}
        template:
          spec:
            serviceAccountName: skillqg
            # Only the head's autoscaler talks to Kubernetes.
            automountServiceAccountToken: false
            securityContext: *unprivileged
            # A lost worker costs only its unfinished shards.
            affinity: &rather-spot
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - weight: 100
                    preference:
                      matchExpressions: [{key: karpenter.sh/capacity-type, operator: In, values: [spot]}]
                  - weight: 100
                    preference:
                      matchExpressions: [{key: eks.amazonaws.com/capacityType, operator: In, values: [SPOT]}]
                  - weight: 100
                    preference:
                      matchExpressions: [{key: cloud.google.com/gke-spot, operator: Exists}]
            tolerations:
              - &spot {key: cloud.google.com/gke-spot, operator: Exists, effect: NoSchedule}
            containers:
              - name: ray
                image: *image
                envFrom: *s3
                # Four workers of about 3 GB, and the object store.
                resources:
                  requests: {cpu: "4", memory: 16Gi}
                  limits: {memory: 16Gi}

      - groupName: gpu
        minReplicas: 0
        maxReplicas: 8
        rayStartParams: {num-cpus: "3", object-store-memory: "2000000000"}
        template:
          spec:
            serviceAccountName: skillqg
            automountServiceAccountToken: false
            securityContext: *unprivileged
            affinity: *rather-spot
            tolerations:
              - *spot
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: ray
                image: *image
                envFrom: *s3
                # Two workers share the GPU. This fits a node of 4 CPUs and 16 GiB.
                resources:
                  requests: {cpu: "3", memory: 12Gi, nvidia.com/gpu: 1}
                  limits: {memory: 12Gi, nvidia.com/gpu: 1}
