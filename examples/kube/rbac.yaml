# All the rights that `kafkalab bench --kube` needs, in the one namespace where this is applied.
# The workers need none. To use the lab from outside the cluster, bind the Role to yourself.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kafkalab
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kafkalab
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [create, get, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  # Optional: they say why a quota or a policy refuses the pods.
  - {apiGroups: [""], resources: [events], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kafkalab
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kafkalab}
subjects:
  - {kind: ServiceAccount, name: kafkalab}
