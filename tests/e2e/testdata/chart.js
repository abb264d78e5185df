// The ways in which people run the chart in Pulumi today. The variable CHART picks one.
const k8s = require("@pulumi/kubernetes");
const tls = require("@pulumi/tls");
const recipe = require("./retain");

const { source, name, retain, repository, values } = JSON.parse(process.env.CHART ?? "{}");
const chart = "aws-load-balancer-controller";

/** @returns {import("@pulumi/pulumi").ResourceTransform} */
function handWrittenCertificates() {
    const installed = { version: "5.6.2" };
    const key = new tls.PrivateKey("old", { algorithm: "RSA" }, installed);
    const cert = new tls.SelfSignedCert("old", {
        privateKeyPem: key.privateKeyPem,
        subject: { commonName: "old" },
        dnsNames: ["aws-load-balancer-webhook-service.kube-system.svc"],
        allowedUses: ["server_auth", "digital_signature", "key_encipherment"],
        validityPeriodHours: 8760,
    }, installed);
    const [crt, pem] = [cert.certPem, key.privateKeyPem].map((o) => o.apply((text) => Buffer.from(text).toString("base64")));
    return ({ type, props, opts }) => {
        if (type.endsWith(":Secret")) {
            props.data = { "ca.crt": crt, "tls.crt": crt, "tls.key": pem };
        }
        for (const webhook of props.webhooks ?? []) {
            webhook.clientConfig.caBundle = crt;
        }
        return { props, opts };
    };
}

const transforms = [...(source.endsWith("certificates") ? [handWrittenCertificates()] : []), ...(retain ? [recipe.retain] : [])];
const common = { chart, namespace: "kube-system", values };
if (source.startsWith("v3")) {
    new k8s.helm.v3.Chart(name, { ...common, fetchOpts: { repo: repository } }, { transforms });
} else {
    new k8s.helm.v4.Chart(name, { ...common, name: chart, repositoryOpts: { repo: repository } }, { transforms });
}
