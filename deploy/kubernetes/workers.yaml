# A namespace for the Pods of a Kubernetes Machine, and all the rights that a host needs for them.
apiVersion: v1
kind: Namespace
metadata:
  name: botharness-workers
  labels:
    # The host's account can create Pods. With this, none of them gets out of its container.
    pod-security.kubernetes.io/enforce: restricted
---
# The Pods run as this account, which has no rights.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: default
  namespace: botharness-workers
automountServiceAccountToken: false
---
# An Assignment's only way out is the host's proxy, by way of `kubectl exec`.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: botharness-workers
  namespace: botharness-workers
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
# The host signs in as this account. It is in another namespace, so that no Pod can run as it.
apiVersion: v1
kind: Namespace
metadata:
  name: botharness
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: host
  namespace: botharness
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: botharness-host
  namespace: botharness-workers
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, delete]
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    resourceNames: [botharness-workers]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: botharness-host
  namespace: botharness-workers
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: botharness-host
subjects:
  - kind: ServiceAccount
    name: host
    namespace: botharness
