# The path probe's lab: network namespaces, and the kernel lab for --verbs.
LAB_PACKAGES += iproute2 nftables util-linux perftest rdmacm-utils
