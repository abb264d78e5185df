apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels:
      app.kubernetes.io/instance: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: {{ .Release.Name }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      volumes:
        - name: tls
          secret: {secretName: small-tls}
      containers:
        - name: controller
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
          volumeMounts:
            - {name: tls, mountPath: /serving-certs}
          args:
            - --cluster-name={{ .Values.clusterName }}
            {{- $flags := dict "aws-region" .Values.region "aws-vpc-id" .Values.vpcId "log-level" .Values.logLevel "sync-period" .Values.syncPeriod }}
            {{- $tags := list }}
            {{- range $key, $value := .Values.defaultTags }}
            {{- $tags = append $tags (print $key "=" $value) }}
            {{- end }}
            {{- range $flag, $value := set $flags "default-tags" (join "," $tags) }}
            {{- if $value }}
            - --{{ $flag }}={{ $value }}
            {{- end }}
            {{- end }}
            {{- range $gate, $on := .Values.controllerConfig.featureGates }}
            - --feature-gates={{ $gate }}={{ $on }}
            {{- end }}
          env:
            {{- range $name, $value := .Values.env }}
            - name: {{ $name }}
              value: {{ quote $value }}
            {{- end }}
