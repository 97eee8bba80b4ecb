version: 1
description: Lossless, with RoCE on a VLAN and classified by its priority, 3
trust: pcp
