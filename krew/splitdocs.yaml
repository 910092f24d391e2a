apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: splitdocs
spec:
  version: "@VERSION@"
  shortDescription: Split multi-document YAML without losing a byte
  description: |
    Writes each object of a YAML stream to a file of its own, with its comments
    and formatting. Files can be numbered in dependency order, and brought up
    to date safely at each upgrade.
  caveats: |
    For tab completion, run: kubectl splitdocs --install-completion
  platforms:
  - selector: {matchLabels: {os: linux, arch: amd64}}
    uri: "@URL@/kubectl-splitdocs-@VERSION@-linux-amd64.tar.gz"
    sha256: "@SHA256@"
    bin: kubectl-splitdocs
  - selector: {matchLabels: {os: linux, arch: arm64}}
    uri: "@URL@/kubectl-splitdocs-@VERSION@-linux-arm64.tar.gz"
    sha256: "@SHA256@"
    bin: kubectl-splitdocs
  - selector: {matchLabels: {os: darwin, arch: amd64}}
    uri: "@URL@/kubectl-splitdocs-@VERSION@-darwin-amd64.tar.gz"
    sha256: "@SHA256@"
    bin: kubectl-splitdocs
  - selector: {matchLabels: {os: darwin, arch: arm64}}
    uri: "@URL@/kubectl-splitdocs-@VERSION@-darwin-arm64.tar.gz"
    sha256: "@SHA256@"
    bin: kubectl-splitdocs
  - selector: {matchLabels: {os: windows, arch: amd64}}
    uri: "@URL@/kubectl-splitdocs-@VERSION@-windows-amd64.tar.gz"
    sha256: "@SHA256@"
    bin: kubectl-splitdocs.exe
