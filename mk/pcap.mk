# Capture analysis: tshark is the lab's reference decoder, and tcpdump sets the pace.
LAB_PACKAGES += tshark tcpdump
BENCHES += bench-pcap

.PHONY: bench-pcap
bench-pcap: build
	go run ./internal/wire/capture/bench -rocevet ./rocevet
