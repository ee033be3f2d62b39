{{- define "bridle.reachRuntime" -}}
# What the bridle command needs to reach a namespace's runtime, which then checks each request itself.
- apiGroups: [bridle.dev]
  resources: [callertickets]
  verbs: [create]
- apiGroups: [""]
  resources: [pods/portforward]
  resourceNames: [bridle-runtime-0, bridle-runtime-1, bridle-runtime-2]
  verbs: [get, create]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [bridle-ca]
  verbs: [get]
{{- end -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bridle-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [bridle.dev]
    resources: [agents, agents/status, modelroutes, workflows, workflows/status, workflowruns, workflowruns/status]
    verbs: [get, list, watch]
  - apiGroups: [bridle.dev]
    resources: [codingtasks, codingtasks/status]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bridle-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [bridle.dev]
    resources: [agents, workflows]
    verbs: [create, update, patch, delete, deletecollection, invoke]
  - apiGroups: [bridle.dev]
    resources: [workflowruns]
    verbs: [create, update, patch, delete, deletecollection]
  # `download` opens a patch once it is approved.
  - apiGroups: [bridle.dev]
    resources: [codingtasks]
    verbs: [create, update, patch, delete, deletecollection, download]
  - apiGroups: [bridle.dev]
    resources: [callertickets]
    verbs: [create]
---
# Asks Agents and starts runs, and reads no one else's traces or runs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bridle-invoker
rules:
  - apiGroups: [bridle.dev]
    resources: [agents, workflows]
    verbs: [invoke]
  # This shows the whole Workflow, which `bridle run` needs. An Agent's would show other people's requests for approval.
  - apiGroups: [bridle.dev]
    resources: [workflows/status]
    verbs: [get]
  {{- include "bridle.reachRuntime" . | nindent 2 }}
---
# Part of no other role. Bind it in a namespace for Agents, runs and tasks, or across the cluster for ModelRoutes too.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bridle-approver
rules:
  - apiGroups: [bridle.dev]
    resources: [agents, modelroutes, workflowruns, codingtasks]
    verbs: [get, list, watch, approve]
  - apiGroups: [bridle.dev]
    resources: [agents/status, modelroutes/status, workflowruns/status, codingtasks/status]
    verbs: [get, patch]
  {{- include "bridle.reachRuntime" . | nindent 2 }}
---
# Part of no other role: a backup has every user's data and password hashes. Restoring takes an administrator.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bridle-backup
rules:
  - apiGroups: [bridle.dev]
    resources: [agents, modelroutes, workflows, workflowruns, codingtasks]
    verbs: [list, backup]
  - apiGroups: [apps]
    resources: [controllerrevisions, statefulsets]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  {{- include "bridle.reachRuntime" . | nindent 2 }}
