- header:
    model: MSN4700
    nvue-api-version: nvue_v1
    rev-id: 1.0
    version: Cumulus Linux 5.12.0
- set:
    interface:
      bond1:
        bond:
          member:
            swp3: {}
        link:
          mtu: 9000
        type: bond
      swp1-3,swp4s0-1:
        link:
          speed: 100G
          state:
            up: {}
        qos:
          pfc-watchdog:
            state: enable
        type: swp
      swp4:
        link:
          breakout:
            2x: {}
    qos:
      congestion-control:
        default-global:
          traffic-class:
            '3':
              max-threshold: 400000
              probability: 20
      roce:
        enable: on
        mode: lossless
    system:
      aaa:
        user:
          cumulus:
            hashed-password: $6$hunter2
      hostname: leaf1
