apiVersion: v2
name: rocevet
description: Keeps a node's rdma label true to the state of its RoCE fabric
type: application
version: 0.1.0
appVersion: 0.1.0
# ValidatingAdmissionPolicy, and the node's name in a pod's token.
kubeVersion: ">=1.30.0-0"
keywords: [rdma, roce, longhorn]
