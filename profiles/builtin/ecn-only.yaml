version: 1
description: ECN and DCQCN in a class of its own, without PFC
pfc: {mode: unused}
