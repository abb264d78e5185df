apiVersion: v1
kind: Service
metadata:
  name: small-webhooks
  namespace: {{ .Release.Namespace }}
spec:
  ports:
    - port: 443
{{- range list "MutatingWebhookConfiguration" "ValidatingWebhookConfiguration" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ . }}
metadata:
  name: small
webhooks:
  - name: small.elbv2.k8s.aws
    clientConfig:
      service:
        name: small-webhooks
        namespace: {{ $.Release.Namespace }}
{{- end }}
---
{{- if .Values.enableCertManager }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: small
  namespace: {{ .Release.Namespace }}
spec:
  secretName: small-tls
  issuerRef: {{ toJson .Values.certManager.issuerRef }}
{{- else }}
apiVersion: v1
kind: Secret
metadata:
  name: small-tls
  namespace: {{ .Release.Namespace }}
data:
  ca.crt: {{ b64enc .Values.webhookTLS.caCert }}
  tls.crt: {{ b64enc .Values.webhookTLS.cert }}
  tls.key: {{ b64enc .Values.webhookTLS.key }}
{{- end }}
