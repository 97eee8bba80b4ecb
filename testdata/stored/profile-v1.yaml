version: 1
name: site
description: Every key of format version 1
extends: lossless
revision: 1
roce: {dscp: 40, priority: 5, mtu: 2048}
cnp: {dscp: CS6, priority: 6}
trust: dscp
pfc: {mode: required, also: [4], cable: 3m}
ecn: {mode: required, incast: 32}
scope:
  include: ["ens*", "leaf*:Ethernet*"]
  exclude: [mlx5_9]
  min_ready: 1
required:
  host: [device/present, link/state, net/mtu]
  switch: [fabric/mtu]
  path: [path/mtu]
  switch_side: true
severity: {roce/tos: fail, qos/ets: "off"}
thresholds:
  loss: 0.001%
  link_errors: {warn: 0, fail: 2}
  discards: {warn: 0, fail: 1}
  rnr: {warn: 10, fail: 1000}
  cnps: {warn: 20000, fail: 80000}
  pause_without_ecn: {warn: 5, fail: 500}
  paused: {warn: 10%, fail: 30%}
  wrong_priority: {warn: 0.1, fail: 0.4}
  pollution: {warn: 25%, fail: 60%}
  path_loss: {warn: 0%, fail: 1%}
  collapse: {cnps: 2000, throughput: 4%}
  busy_share: 1%
  lossless_share: {warn: 90%, fail: 99%}
  headroom_oversubscription: 2
  min_ets_share: 20%
declare:
  - {device: "leaf*", port: "Ethernet*", cable: 40m, speed: 100G, headroom: 160KB, pause_at: 500KB, resume_at: 4608, egress_limit: 2MiB, cell: 256}
waivers:
  - {rule: pfc/global-pause, device: node7, port: "ens*", reason: The adapter is due for replacement, expires: 2027-03-31}
