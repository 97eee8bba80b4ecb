version: 1
description: Lossless, for Longhorn's V2 engine, whose SPDK marks its connections with ToS 104
storage: {spdk_tos: 104}
