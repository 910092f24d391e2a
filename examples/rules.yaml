version: 1
order:
- first: {kind: Service, name: web}
  then: {kind: ConfigMap, name: settings}
  gate: applied
  reason: the settings name the Service
readiness:
- match: {group: apps, kind: Deployment, name: web}
  ready: status.availableReplicas >= 1
  message: "'no replica is available yet'"
