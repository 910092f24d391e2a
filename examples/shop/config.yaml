apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: shop
data:
  CURRENCY: EUR # prices are stored in cents
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: web
  namespace: shop
