import unittest
from typing import Any

import pulumi

# Under mocks the plugin does not run, so a component has no children, and only the outputs that you give it.
OUTPUTS = {
    "awslbc:index:Controller": {"ingressClassName": "alb"},
    "awslbc:index:LoadBalancer": {"hostname": "shop.example.com", "zoneId": "Z1", "name": "shop"},
}


class Mocks(pulumi.runtime.Mocks):
    def new_resource(self, args: pulumi.runtime.MockResourceArgs) -> tuple[str, dict[str, Any]]:
        return args.name, args.inputs | OUTPUTS.get(args.typ, {})

    def call(self, args: pulumi.runtime.MockCallArgs) -> tuple[dict[str, Any], None]:
        return {}, None


class TestProgram(unittest.TestCase):
    @pulumi.runtime.test
    def test_it_hands_on_the_address_of_its_ingress(self) -> pulumi.Output[None]:
        pulumi.runtime.set_mocks(Mocks())
        import address

        return address.lb.hostname.apply(lambda hostname: self.assertEqual(hostname, "shop.example.com"))
