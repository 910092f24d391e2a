apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: waitready
spec:
  version: "@VERSION@"
  shortDescription: Wait until anything is ready, or say why not
  description: |
    Waits until all targets are really ready at the same moment: workloads,
    OpenShift ClusterOperators and custom resources alike. When they are not,
    it traces the cause down to Pods, events and logs.
  caveats: |
    For tab completion, run: kubectl waitready --install-completion
  platforms:
  - selector: {matchLabels: {os: linux, arch: amd64}}
    uri: "@URL@/kubectl-waitready-@VERSION@-linux-amd64.tar.gz"
    sha256: "@SHA256@"
    bin: kubectl-waitready
  - selector: {matchLabels: {os: linux, arch: arm64}}
    uri: "@URL@/kubectl-waitready-@VERSION@-linux-arm64.tar.gz"
    sha256: "@SHA256@"
    bin: kubectl-waitready
  - selector: {matchLabels: {os: darwin, arch: amd64}}
    uri: "@URL@/kubectl-waitready-@VERSION@-darwin-amd64.tar.gz"
    sha256: "@SHA256@"
    bin: kubectl-waitready
  - selector: {matchLabels: {os: darwin, arch: arm64}}
    uri: "@URL@/kubectl-waitready-@VERSION@-darwin-arm64.tar.gz"
    sha256: "@SHA256@"
    bin: kubectl-waitready
  - selector: {matchLabels: {os: windows, arch: amd64}}
    uri: "@URL@/kubectl-waitready-@VERSION@-windows-amd64.tar.gz"
    sha256: "@SHA256@"
    bin: kubectl-waitready.exe
