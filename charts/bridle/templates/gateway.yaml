{{- $gateway := list . "gateway" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "bridle.metadata" $gateway | nindent 2 }}
spec:
  {{- if not .Values.gateway.autoscaling.enabled }}
  replicas: {{ .Values.gateway.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "bridle.labels" "gateway" | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "bridle.labels" "gateway" | nindent 8 }}
      {{- with include "bridle.trustedCAs" . }}
      annotations:
        bridle.dev/trusted-cas: {{ quote . }}
      {{- end }}
    spec:
      {{- include "bridle.pod" $gateway | nindent 6 }}
      volumes:
        - name: tokens
          projected:
            sources:
              - serviceAccountToken: {path: ledger, audience: bridle.dev/runtime/{{ .Release.Namespace }}}
        {{- if .Values.trustedCAs }}
        {{- include "bridle.trustVolume" . | nindent 8 }}
        {{- end }}
        {{- if .Values.tls.enabled }}
        # The operator writes it.
        - name: tls
          secret: {secretName: bridle-gateway-tls}
        {{- end }}
      containers:
        - name: gateway
          command: [bridle-runtime]
          args:
            - gateway
            - --namespace={{ .Release.Namespace }}
            - --ledger-url={{ include "bridle.scheme" . }}://bridle-runtime.{{ .Release.Namespace }}.svc:8080
            - --ledger-token-file=/tokens/ledger
            {{- if include "bridle.relaysTraces" . }}
            - --relay-traces
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          volumeMounts:
            - {name: tokens, mountPath: /tokens, readOnly: true}
            {{- if .Values.trustedCAs }}
            - {name: trust, mountPath: /trust, readOnly: true}
            {{- end }}
            {{- if .Values.tls.enabled }}
            - {name: tls, mountPath: /tls, readOnly: true}
            {{- end }}
          {{- include "bridle.container" $gateway | nindent 10 }}
            {{- with .Values.gateway.redis.secretName }}
            - name: BRIDLE_REDIS_URL
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: url}
            {{- end }}
            {{- if .Values.tracing.endpoint }}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            {{- include "bridle.tracingEnv" (list . .Values.tracing.endpoint .Values.gateway.env) | indent 12 }}
            {{- end }}
            {{- with .Values.tracing.headersSecretName }}
            - name: OTEL_EXPORTER_OTLP_HEADERS
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: headers}
            {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "bridle.metadata" $gateway | nindent 2 }}
spec:
  selector:
    {{- include "bridle.labels" "gateway" | nindent 4 }}
  ports:
    - {name: http, port: 8080}
    - {name: metrics, port: 9090}
    {{- if include "bridle.relaysTraces" . }}
    - {name: otlp-http, port: 4318}
    {{- end }}
---
{{ include "bridle.account" $gateway }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bridle-gateway
rules:
  - apiGroups: [bridle.dev]
    resources: [modelroutes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  # It lists the runtimes, whose spans the gateway may pass on.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    resourceNames: [bridle-runtime-review]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "bridle.metadata" $gateway | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [list, watch]
---
{{ include "bridle.roleBinding" $gateway }}
