# The path probe's lab: network namespaces, and the kernel lab for --verbs.
LAB_PACKAGES += iproute2 nftables util-linux perftest rdmacm-utils
BENCHES += bench-probe

.PHONY: bench-probe
bench-probe:
	go test -tags lab -run '^$$' -bench DefaultProbe -benchtime 3x ./internal/wire/pathprobe
