apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: order
spec:
  version: "@VERSION@"
  shortDescription: Order, install and remove manifests by dependency
  description: |
    Puts Kubernetes manifests in dependency order, without renaming or editing
    them. It can explain the order, check the manifests offline, install them
    in one pass (CRDs and webhooks included) without losing a field, and
    remove them cleanly.
  caveats: |
    For tab completion, run: kubectl order --install-completion
  platforms:
  - selector: {matchLabels: {os: linux, arch: amd64}}
    uri: "@URL@/kubectl-order-@VERSION@-linux-amd64.tar.gz"
    sha256: "@SHA256@"
    bin: kubectl-order
  - selector: {matchLabels: {os: linux, arch: arm64}}
    uri: "@URL@/kubectl-order-@VERSION@-linux-arm64.tar.gz"
    sha256: "@SHA256@"
    bin: kubectl-order
  - selector: {matchLabels: {os: darwin, arch: amd64}}
    uri: "@URL@/kubectl-order-@VERSION@-darwin-amd64.tar.gz"
    sha256: "@SHA256@"
    bin: kubectl-order
  - selector: {matchLabels: {os: darwin, arch: arm64}}
    uri: "@URL@/kubectl-order-@VERSION@-darwin-arm64.tar.gz"
    sha256: "@SHA256@"
    bin: kubectl-order
  - selector: {matchLabels: {os: windows, arch: amd64}}
    uri: "@URL@/kubectl-order-@VERSION@-windows-amd64.tar.gz"
    sha256: "@SHA256@"
    bin: kubectl-order.exe
