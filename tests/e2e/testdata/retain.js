/** @type {import("@pulumi/pulumi").ResourceTransform} */
exports.retain = ({ type, props, opts }) => {
    // Without this, the same `up` would swap in new certificates once more.
    const generated = type.endsWith(":Secret") ? ["data"] : type.endsWith("WebhookConfiguration") ? ["webhooks"] : [];
    return { props, opts: { ...opts, retainOnDelete: true, ignoreChanges: generated } };
};
