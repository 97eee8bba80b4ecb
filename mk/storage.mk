# The storage lab asks the real drbdadm, and shares the Kubernetes lab's API server.
LAB_PACKAGES += drbd-utils
