# A made-up dump, in the shape of `kubectl get clusteroperators -o yaml`.
apiVersion: v1
kind: List
items:
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata: {name: console}
  status:
    conditions:
    - {type: Available, status: "True"}
    - {type: Progressing, status: "False"}
    - {type: Degraded, status: "False"}
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata: {name: dns}
  status:
    conditions:
    - {type: Available, status: "True"}
    - {type: Progressing, status: "False"}
    - {type: Degraded, status: "True", reason: DNSDegraded, message: DNS default is degraded}
