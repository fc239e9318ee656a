# Apply this first. docs/deploying.md describes the files in this folder.
apiVersion: v1
kind: Namespace
metadata:
  name: skillqg
  labels:
    pod-security.kubernetes.io/enforce: baseline
---
# Give this account access to your bucket, as with EKS Pod Identity.
apiVersion: v1
kind: ServiceAccount
metadata: {name: skillqg, namespace: skillqg}
---
# Whoever reaches Ray's ports with the token can run any code, and the token is not encrypted.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: ray-is-private, namespace: skillqg}
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
    # The KubeRay operator's namespace. It asks the head about jobs and applications.
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: ray-system}
      ports: [{port: 8265}]
    # The service, which checks its own API key.
    - ports: [{port: 8000}]
