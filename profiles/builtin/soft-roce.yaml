version: 1
description: Linux Soft-RoCE on any NIC, with no QoS and a RoCE MTU that fits a 1500-byte link
roce: {mtu: 1024}
trust: any
pfc: {mode: ignored}
ecn: {mode: ignored}
