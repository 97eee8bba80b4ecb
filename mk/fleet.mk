# The lab of `collect --ssh`: a real sshd on loopback.
LAB_PACKAGES += openssh-client openssh-server
BENCHES += bench-audit

.PHONY: bench-audit
bench-audit:
	go test -run '^$$' -bench Fleet -benchtime 3x ./cmd/rocevet
