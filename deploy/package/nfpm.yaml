# Read by nfpm, for `make dist`, which sets the variables.
name: rocevet
arch: ${GOARCH}
version: ${PACKAGE_VERSION}
version_schema: none
release: "1"
section: net
maintainer: The rocevet project
description: |
  Validate and tune RoCEv2 fabrics
  Audits hosts and switches against a profile, analyses captures, probes paths
  and exports metrics. The exporter's unit is installed and not enabled.
homepage: https://github.com/rocevet/rocevet
license: Apache-2.0
contents:
  - {src: "${BINARY}", dst: /usr/bin/rocevet, expand: true}
  - {src: deploy/systemd/rocevet-exporter.service, dst: /usr/lib/systemd/system/rocevet-exporter.service}
  - {src: "${STAGE}/man/*", dst: /usr/share/man/man1/, expand: true}
  - {src: "${STAGE}/bash", dst: /usr/share/bash-completion/completions/rocevet, expand: true}
  - {src: "${STAGE}/fish", dst: /usr/share/fish/vendor_completions.d/rocevet.fish, expand: true}
  - {src: "${STAGE}/zsh", dst: /usr/share/zsh/vendor-completions/_rocevet, expand: true, packager: deb}
  - {src: "${STAGE}/zsh", dst: /usr/share/zsh/site-functions/_rocevet, expand: true, packager: rpm}
  - {src: LICENSE, dst: /usr/share/doc/rocevet/copyright}
  - {src: README.md, dst: /usr/share/doc/rocevet/README.md}
  - {src: docs, dst: /usr/share/doc/rocevet/docs, type: tree}
  - {src: deploy/prometheus, dst: /usr/share/rocevet/prometheus, type: tree}
  - {src: deploy/grafana, dst: /usr/share/rocevet/grafana, type: tree}
