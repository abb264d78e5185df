name: certificates
runtime: yaml
resources:
  caKey:
    type: tls:index/privateKey:PrivateKey
    properties: { algorithm: ECDSA, ecdsaCurve: P256 }
  ca:
    type: tls:index/selfSignedCert:SelfSignedCert
    properties:
      privateKeyPem: ${caKey.privateKeyPem}
      subject: { commonName: ca }
      isCaCertificate: true
      validityPeriodHours: 48
      earlyRenewalHours: 1
      allowedUses: [cert_signing]
  leafKey:
    type: tls:index/privateKey:PrivateKey
    properties: { algorithm: RSA }
  request:
    type: tls:index/certRequest:CertRequest
    properties:
      privateKeyPem: ${leafKey.privateKeyPem}
      subject: { commonName: leaf }
      dnsNames: [leaf.example]
  leaf:
    type: tls:index/locallySignedCert:LocallySignedCert
    properties:
      certRequestPem: ${request.certRequestPem}
      caPrivateKeyPem: ${caKey.privateKeyPem}
      caCertPem: ${ca.certPem}
      validityPeriodHours: 24
      earlyRenewalHours: 1
      allowedUses: [server_auth]
outputs:
  commonName: ${ca.subject.commonName}
  publicKey: ${leafKey.publicKeyPem}
  ca: ${ca.certPem}
  leaf: ${leaf.certPem}
