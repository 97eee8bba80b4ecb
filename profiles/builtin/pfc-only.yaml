version: 1
description: PFC without ECN, for fabrics whose applications limit their own sending
ecn: {mode: ignored}
