version: 1
description: No class of its own, no PFC and no ECN; the NICs recover from loss
trust: any
pfc: {mode: unused}
ecn: {mode: ignored}
