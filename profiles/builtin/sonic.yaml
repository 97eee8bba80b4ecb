version: 1
description: SONiC's stock map, with RoCE at DSCP 3 in priority 3 and PFC also allowed on 4
roce: {dscp: 3, priority: 3}
pfc: {also: [4]}
