"""Times Temporal's development server, with a database on disk, on the flow benchmark's work.

Arguments: the server's program, a folder, then how many runs at once, steps a run and runs in all.
It prints small runs a second, and steps a second.
"""

import asyncio
import sys
import time
from datetime import timedelta

from temporalio import activity, workflow
from temporalio.testing import WorkflowEnvironment
from temporalio.worker import UnsandboxedWorkflowRunner, Worker


@activity.defn
async def step() -> str:
    return "1"


@workflow.defn
class Chain:
    @workflow.run
    async def run(self, steps: int) -> int:
        for _ in range(steps):
            await workflow.execute_activity(step, start_to_close_timeout=timedelta(minutes=1))
        return sum([1, 2, 3])


async def main(program, folder, at_once, steps, runs):
    server = await WorkflowEnvironment.start_local(
        dev_server_existing_path=program,
        dev_server_database_filename=f"{folder}/temporal.db",
        dev_server_log_level="never",
    )

    async def rate(name, steps, count):
        numbers, started = iter(range(count)), time.perf_counter()

        async def client():
            for number in numbers:
                await server.client.execute_workflow(Chain.run, steps, id=f"{name}-{number}", task_queue="bench")

        await asyncio.gather(*(client() for _ in range(at_once)))
        return count / (time.perf_counter() - started)

    runner = UnsandboxedWorkflowRunner()
    async with server, Worker(server.client, task_queue="bench", workflows=[Chain], activities=[step], workflow_runner=runner):
        await rate("warm", 1, at_once)
        print(await rate("small", 0, runs * 5), steps * await rate("chain", steps, runs))


asyncio.run(main(*sys.argv[1:3], *map(int, sys.argv[3:])))
