version: 1
description: The defaults of Broadcom's driver, which are lossless with CNPs in priority 7
cnp: {dscp: 48, priority: 7}
