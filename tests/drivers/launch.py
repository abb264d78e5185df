"""Runs the Python program named by the first argument against the engine in the environment."""

import asyncio
import os
import runpy
import sys

import pulumi.runtime


def program() -> None:
    runpy.run_path(sys.argv[1], run_name="__main__")


async def main() -> None:
    pulumi.runtime.configure(
        pulumi.runtime.Settings(
            monitor=os.environ["PULUMI_MONITOR"],
            engine=os.environ["PULUMI_ENGINE"],
            organization=os.environ["PULUMI_ORGANIZATION"],
            project=os.environ["PULUMI_PROJECT"],
            stack=os.environ["PULUMI_STACK"],
            dry_run=os.environ["PULUMI_DRY_RUN"] == "true",
            parallel=int(os.environ["PULUMI_PARALLEL"]),
        )
    )
    await pulumi.runtime.run_in_stack(program)


asyncio.run(main())
