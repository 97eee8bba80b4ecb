# A made-up cluster in which Longhorn's own CRDs accept every object: node1 is on RDMA, and node2 on TCP.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: node1, labels: {node.longhorn.io/nvmf-transport: rdma}}
  status:
    addresses: [{type: InternalIP, address: 198.18.0.1}]
    allocatable: {cpu: "32"}
- apiVersion: v1
  kind: Node
  metadata: {name: node2, labels: {node.longhorn.io/nvmf-transport: tcp}}
  status:
    addresses: [{type: InternalIP, address: 192.0.2.2}]
    allocatable: {cpu: 7900m}
- apiVersion: longhorn.io/v1beta2
  kind: Setting
  metadata: {name: data-engine-cpu-mask, namespace: longhorn-system}
  value: '{"v2":"0x3"}'
  status: {applied: true}
- apiVersion: longhorn.io/v1beta2
  kind: Setting
  metadata: {name: data-engine-interrupt-mode-enabled, namespace: longhorn-system}
  value: '{"v2":"false"}'
  status: {applied: true}
- apiVersion: longhorn.io/v1beta2
  kind: Setting
  metadata: {name: guaranteed-instance-manager-cpu, namespace: longhorn-system}
  value: '{"v1":"5","v2":"12"}'
  status: {applied: true}
- apiVersion: longhorn.io/v1beta2
  kind: Node
  metadata: {name: node1, namespace: longhorn-system}
  spec:
    disks: {fast: {diskType: block, diskDriver: auto}}
  status:
    diskStatus: {fast: {diskDriver: nvme}}
- apiVersion: longhorn.io/v1beta2
  kind: Node
  metadata: {name: node2, namespace: longhorn-system}
  spec: {instanceManagerCPURequest: 0}
- apiVersion: longhorn.io/v1beta2
  kind: InstanceManager
  metadata: {name: instance-manager-1, namespace: longhorn-system}
  spec: {nodeID: node1, dataEngine: v2}
  status: {currentState: running, ip: 198.18.0.1, dataEngineStatus: {v2: {interruptModeEnabled: "false"}}}
- apiVersion: longhorn.io/v1beta2
  kind: InstanceManager
  metadata: {name: instance-manager-2, namespace: longhorn-system}
  spec: {nodeID: node2, dataEngine: v2}
  status: {currentState: running, ip: 10.42.0.2}
- apiVersion: longhorn.io/v1beta2
  kind: Volume
  metadata: {name: pvc-1, namespace: longhorn-system}
  spec: {dataEngine: v2, accessMode: rwx}
  status: {state: attached, currentNodeID: node1}
- apiVersion: longhorn.io/v1beta2
  kind: Engine
  metadata: {name: pvc-1-e-0, namespace: longhorn-system}
  spec: {dataEngine: v2, volumeName: pvc-1, nodeID: node1, active: true}
  status: {currentState: running}
- apiVersion: longhorn.io/v1beta2
  kind: Replica
  metadata: {name: pvc-1-r-1, namespace: longhorn-system}
  spec: {dataEngine: v2, volumeName: pvc-1, nodeID: node1}
  status: {currentState: running, storageIP: 198.18.0.1}
- apiVersion: longhorn.io/v1beta2
  kind: Replica
  metadata: {name: pvc-1-r-2, namespace: longhorn-system}
  spec: {dataEngine: v2, volumeName: pvc-1, nodeID: node2}
  status: {currentState: running, storageIP: 10.42.0.2}
