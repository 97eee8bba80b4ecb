# The exporter's lab: a real Prometheus on loopback, and node_exporter to set the pace.
LAB_PACKAGES += prometheus prometheus-node-exporter
BENCHES += bench-exporter

.PHONY: bench-exporter
bench-exporter:
	go test -tags lab -run '^$$' -bench Exporter -benchtime 1x -timeout 30m ./internal/monitor/exporter/labtest
