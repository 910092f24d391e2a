# Holds a Pod back until the Deployment "database" is ready, with the least rights that this takes.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: waiter
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: wait-for-database
rules:
- apiGroups: [apps]
  resources: [deployments]
  resourceNames: [database]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wait-for-database
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: wait-for-database}
subjects:
- {kind: ServiceAccount, name: waiter}
---
apiVersion: v1
kind: Pod
metadata:
  name: app
spec:
  serviceAccountName: waiter
  initContainers:
  - name: wait
    # Any image that holds the binary. It needs no kubectl.
    image: registry.example/kubectl-waitready
    command: [kubectl-waitready, deployment/database, --timeout=10m]
  containers:
  - name: app
    image: registry.k8s.io/pause:3.10
