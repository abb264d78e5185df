import assert from "node:assert/strict";
import { test } from "node:test";

import * as pulumi from "@pulumi/pulumi";

test("the program hands on the address of its Ingress", async () => {
    // Under mocks the plugin does not run, so a component has no children, and only the outputs that you give it.
    const outputs: Record<string, object> = {
        "awslbc:index:Controller": { ingressClassName: "alb" },
        "awslbc:index:LoadBalancer": { hostname: "shop.example.com", zoneId: "Z1", name: "shop" },
    };
    await pulumi.runtime.setMocks({
        newResource: ({ type, name, inputs }) => ({ id: name, state: { ...inputs, ...outputs[type] } }),
        call: ({ inputs }) => inputs,
    });

    const program = await import("./address.js");

    assert.equal(await new Promise((resolve) => program.hostname.apply(resolve)), "shop.example.com");
});
