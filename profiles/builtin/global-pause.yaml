version: 1
description: 802.3x pause in place of PFC and ECN, as on direct cables with factory settings
roce: {mtu: 1024}
trust: any
pfc: {mode: global-pause}
ecn: {mode: ignored}
